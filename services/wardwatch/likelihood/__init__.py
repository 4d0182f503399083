"""From scored behaviour rows to incidents."""
