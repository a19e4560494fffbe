"""A fitted classifier as one weighted sum and a threshold."""
