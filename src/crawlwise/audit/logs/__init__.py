"""Finds log files, unpacks them and recognises their formats."""
