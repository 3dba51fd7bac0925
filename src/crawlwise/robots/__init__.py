"""Turns the bytes of a robots.txt into a verdict for a URL, in any dialect.

A "reader" is any program or specification that interprets robots.txt, and a dialect describes one
reader. This package uses only the standard library and does no I/O.
"""
