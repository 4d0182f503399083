"""A hospital's side of federated learning, and whole federations on one machine."""
