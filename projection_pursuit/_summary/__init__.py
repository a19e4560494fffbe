"""A fitted model in words and tables."""
