"""A fitted model as plain data, and the arithmetic that predicts from it."""
