"""Where an audit runs: DuckDB on one machine, or Dask on many."""
