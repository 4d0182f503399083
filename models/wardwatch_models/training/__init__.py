"""The steps of training, from arrays to a bundle. Needs the `train` extra."""
