"""Network code: HTTP fetches with limits, the polite policy, and crawler verification."""
