"""From labelled tables to rows, bundles and verdicts."""
