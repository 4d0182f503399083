"""Behaviour rows: one device in one window, as sender and receiver, with its recent past and its baseline."""
