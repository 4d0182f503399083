"""The REST API. Pages read through these functions too, and change things only through these routes."""
