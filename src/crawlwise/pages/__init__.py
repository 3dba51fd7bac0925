"""What a page says to robots: its markup, links and directives. No I/O."""
