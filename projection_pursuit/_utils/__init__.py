"""Plumbing that knows nothing of projection pursuit."""
