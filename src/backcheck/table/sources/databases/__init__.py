"""Reading a table or a query from a database, once, into a copy that a job can read again."""
