"""Sends alerts from the outbox to SIEMs and webhooks. Ingest runs it."""
