"""Tables as they come: CSV, TSV, Parquet and xlsx files, read into tidy Polars frames."""
