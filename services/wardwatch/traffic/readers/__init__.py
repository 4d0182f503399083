"""Readers of captures and flow logs."""
