"""Tables in delimited text, spreadsheets and Parquet."""
