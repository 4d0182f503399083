"""Trains the bundle that judges traffic, from the simulator and from a hospital's own ordinary captures."""
