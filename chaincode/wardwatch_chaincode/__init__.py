"""The ledger's contract, and the shim that runs it as Fabric chaincode."""
