"""How far the fitted model could be from the true one."""

from dataclasses import dataclass, replace

import numpy as np

from .._utils.arrays import Array
from .._utils.jit import kernel
from .curves import locate
from .predictor import Model


@dataclass(frozen=True)
class Posterior:
    """Small changes to a model's arrays, along a last axis of independent modes.

    The posterior is normal, and a draw from it is the model plus the sum of the modes,
    each times a standard normal number. So a quantity's variance is the sum of the squares
    of the changes that the modes make to it.
    """

    intercept: Array  # (outputs, modes)
    directions: Array  # (terms, encoded columns, modes), float32
    pieces: Array  # (all segments, degree + 1, modes), float32
    loadings: Array  # (terms, outputs, modes)

    def rescaled(self, gain: Array | float) -> "Posterior":
        """Return the posterior of `gain * eta`."""
        gain = np.reshape(gain, (-1, 1))
        return replace(
            self, intercept=gain * self.intercept, loadings=gain * self.loadings
        )

    def _curve_changes(self, model: Model, X: Array) -> tuple[Array, Array]:
        """Return the curves' values (terms, rows) and changes (terms, rows, modes) at X."""
        held, excess = model.project(X)
        values, slopes = model.curves(held, excess)
        # Beyond the rows, a curve might as well go on as it ends: the deviation grows so.
        if not model.reach.all():  # One without a reach stops just past its bounds.
            slopes *= (model.reach > 0)[:, None] | (held == model.directions @ X)
        changes = X.T.astype(np.float32) @ self.directions
        _add_curve_changes(
            held + excess, slopes, model.grids, model.offsets, self.pieces, changes
        )
        return values, changes

    def contrast_variance(self, model: Model, X: Array, contrasts: Array) -> Array:
        """Return the variance of each row's `contrasts` (outputs, rows) times its eta."""
        values, changes = self._curve_changes(model, X)
        moved = np.einsum(
            "ji,jim->im", (model.loadings @ contrasts).astype(np.float32), changes
        )
        moved += contrasts.T @ self.intercept
        for value, loadings in zip(values, self.loadings, strict=True):
            moved += (value * contrasts).T @ loadings
        return np.vecdot(moved, moved).astype(float)

    def eta_std(self, model: Model, X: Array) -> Array:
        """Return the deviation of eta (outputs, rows) at encoded X (columns, rows)."""
        values, changes = self._curve_changes(model, X)
        std = np.empty((len(self.intercept), X.shape[1]))
        for k, loadings in enumerate(model.loadings.T):
            # In the output's own unit, the squares cannot overflow.
            unit = max(np.abs(loadings).max(), np.abs(self.intercept[k]).max(), 1e-300)
            moved = np.tensordot((loadings / unit).astype(np.float32), changes, 1)
            moved += (self.intercept[k] / unit).astype(np.float32)
            if len(std) > 1:
                moved += values.T @ (self.loadings[:, k] / unit)
            std[k] = np.sqrt(np.vecdot(moved, moved))
            std[k] *= unit
        return std if model.detail is None else np.hypot(std, model.detail.std[:, None])

    def curve_modes(self, model: Model, Z: Array) -> Array:
        """Return the changes (terms, rows, modes) of the curves at fixed projections Z."""
        Z = np.add(*model.split(Z))
        changes = np.zeros((*Z.shape, self.pieces.shape[-1]), dtype=np.float32)
        _add_curve_changes(Z, 0 * Z, model.grids, model.offsets, self.pieces, changes)
        return changes

    def term_std(self, model: Model, Z: Array) -> Array:
        """Return the deviation of each term's share (terms, outputs, rows) at Z."""
        values, changes = model.along(Z)[:, None], self.curve_modes(model, Z)
        loadings = model.loadings[:, :, None]
        variance = loadings**2 * np.vecdot(changes, changes)[:, None]
        variance += 2 * loadings * values * (self.loadings @ changes.swapaxes(1, 2))
        variance += values**2 * np.vecdot(self.loadings, self.loadings)[:, :, None]
        return np.sqrt(np.maximum(variance, 0))

    def turns(self, model: Model) -> Array:
        """Return the changes (terms, modes, columns) of the unit directions."""
        along = model.directions[:, None] @ self.directions
        return (self.directions - model.directions[:, :, None] * along).mT

    def direction_std(self, model: Model) -> Array:
        """Return the deviation of each weight of the unit directions (terms, columns)."""
        return np.linalg.norm(self.turns(model), axis=1)


@kernel
def _add_curve_changes(
    Z: Array, slopes: Array, grids: Array, offsets: Array, pieces: Array, changes: Array
) -> None:
    """Turn changes of the projections (terms, rows, modes) into changes of the curves."""
    _, order, n_modes = pieces.shape
    for j in range(len(Z)):
        n_segments = offsets[j + 1] - offsets[j]
        start, density = grids[j, 0], n_segments / grids[j, 1]
        for i in range(Z.shape[1]):
            segment, t, excess = locate((Z[j, i] - start) * density, n_segments)
            row, slope = changes[j, i], np.float32(slopes[j, i])
            for m in range(n_modes):
                row[m] *= slope
            value, rise = 1.0, 0.0
            for power in range(order):
                weight, modes = (
                    np.float32(value + rise * excess),
                    pieces[offsets[j] + segment, power],
                )
                for m in range(n_modes):
                    row[m] += weight * modes[m]
                value, rise = value * t, rise * t + value
