"""Loads the logs and runs the queries, with DuckDB on one machine or with Dask on a cluster."""
