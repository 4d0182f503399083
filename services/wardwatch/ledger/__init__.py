"""The audit trail: a gateway to Hyperledger Fabric, or to an embedded ledger that runs the same contract."""
