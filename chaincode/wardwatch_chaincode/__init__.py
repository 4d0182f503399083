"""The audit contract and its Fabric shim."""
