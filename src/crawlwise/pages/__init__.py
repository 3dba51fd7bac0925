"""Reads a web page's markup, links and robots directives. Nothing here does I/O."""
