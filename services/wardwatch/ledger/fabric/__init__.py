"""Hyperledger Fabric 2.5 as a back end. These modules need the `fabric` extra."""
