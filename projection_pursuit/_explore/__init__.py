"""The search for interesting views of a table, on plain arrays."""
