"""What SQL's operators and functions do to whole columns. DuckDB is the reference."""
