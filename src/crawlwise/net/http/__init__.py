"""A fetch with limits on size and time, and the guard against private addresses."""
