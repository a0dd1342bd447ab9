"""The same passes over a table, on Dask. Only this package imports Dask."""
