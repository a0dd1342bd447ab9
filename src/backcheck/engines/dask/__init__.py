"""The engine that runs on Dask. Only this package imports Dask."""
