"""The public API: takes flows and records, and keeps each sensor's behaviour state."""
