"""CSV, TSV, JSON and JSON Lines, as rows and columns."""
