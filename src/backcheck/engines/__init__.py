"""Map work over a table's batches and gather the results, here or on Dask. Knows no job."""
