"""The analysts' console and its REST API."""
