"""Losses, as the row weights and working residuals of a Gauss-Newton step."""
