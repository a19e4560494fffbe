"""From the residuals of a model to a new term."""
