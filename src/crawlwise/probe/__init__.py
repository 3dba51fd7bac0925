"""Learns how a crawler reads robots.txt from the test pages that it fetches."""
