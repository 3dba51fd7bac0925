"""Reads what users give as input: robots.txt files, URL lists, sitemaps and address lists."""
