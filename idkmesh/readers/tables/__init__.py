"""Text tables, Parquet, workbooks and data frames, as rows and columns."""
