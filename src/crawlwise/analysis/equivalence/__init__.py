"""Finds out whether two sets of rules give different verdicts for any URL at all."""
