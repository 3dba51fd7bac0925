"""Analyses the hits for traffic, broken rules, Crawl-delay and disguised crawlers."""
