"""Checks whether a request really came from the crawler that it names."""
