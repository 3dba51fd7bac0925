"""The catalogue of crawlers: who they are, how each reads robots.txt, and how we know that."""
