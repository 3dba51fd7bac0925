"""Checks URLs of many sites against robots.txt files that are already stored."""
