"""Adapters that plug Crawlwise into httpx, requests, Scrapy and urllib.robotparser."""
