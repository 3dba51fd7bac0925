"""Finding log files, unpacking them, and recognising their formats."""
