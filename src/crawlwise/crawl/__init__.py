"""The polite crawler behind `Crawl` and the `crawl` command."""
