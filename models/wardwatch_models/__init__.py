"""All learning: tables, feature weights, detectors, the likelihood stage, metrics and bundles."""
