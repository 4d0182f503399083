"""Population optimisers behind one function, `search.minimise`."""
