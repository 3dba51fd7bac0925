"""What the hits show: traffic, broken rules, pace and disguises."""
