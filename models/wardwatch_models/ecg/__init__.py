"""ECG records in WFDB format, as a table with one row for each beat."""
