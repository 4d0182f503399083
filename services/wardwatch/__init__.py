"""Intrusion detection for networks of medical devices."""
