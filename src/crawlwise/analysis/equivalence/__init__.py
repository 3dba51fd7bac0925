"""Reasoning over all URLs: whether two sets of rules can ever give different verdicts."""
