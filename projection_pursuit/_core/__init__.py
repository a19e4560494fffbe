"""The fitting algorithm, on plain arrays."""
