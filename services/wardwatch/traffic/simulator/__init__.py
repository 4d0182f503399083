"""Seeded traffic of a hospital ward, ordinary and hostile. It is only ever written to files, never sent."""
