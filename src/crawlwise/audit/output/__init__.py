"""Turns the findings into advice and an HTML page, and masks addresses."""
