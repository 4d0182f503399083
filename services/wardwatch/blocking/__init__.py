"""Which blocks are proposed, approved and in force at each site. Ingest serves it."""
