"""Writing rules for a database to run: as queries, or as dbt's tests."""
