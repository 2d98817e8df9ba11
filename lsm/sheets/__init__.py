"""Data in rows and columns: CSV files, workbooks and data frames, read by the parameters' declared types."""
