"""CSV, TSV and JSON with one message in each row."""
