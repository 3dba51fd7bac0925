"""The command line. It parses flags and prints results; the library makes all the decisions."""
