"""The audit of access logs: which crawlers visited a site, and whether they obeyed robots.txt."""
