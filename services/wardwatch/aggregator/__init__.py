"""Runs federated rounds."""
