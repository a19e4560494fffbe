"""A fitted estimator as one C header."""
