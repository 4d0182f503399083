"""From packets and logs to flows and behaviour rows, and the simulator that makes traffic to learn from."""
