"""A fitted set of views, as plain data."""

from dataclasses import dataclass

from .._utils.arrays import Array


@dataclass(frozen=True)
class Projection:
    """Linear views of a table.

    `mean` and `scale` are (columns,); a constant column has scale 1 and no weight.
    `directions` and `loadings` are (components, columns), in standardised units.
    """

    mean: Array
    scale: Array
    directions: Array
    loadings: Array

    def transform(self, X: Array) -> Array:
        """Project rows (rows, columns) to (rows, components)."""
        return ((X - self.mean) / self.scale) @ self.directions.T

    def inverse_transform(self, projections: Array) -> Array:
        """Estimate the rows from their projections, by least squares."""
        return (projections @ self.loadings) * self.scale + self.mean
