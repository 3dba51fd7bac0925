"""What each crawler will do with a file, and whether that is what its owner expects."""
