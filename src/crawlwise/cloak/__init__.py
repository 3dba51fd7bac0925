"""Checks whether a site shows crawlers something different from what it shows people."""
