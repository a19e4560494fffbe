"""Targets, in the units that the fit works in."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from ..._model.fitted import Fitted
from ..._model.predictor import Model
from ..._utils.arrays import Array
from ..._utils.validation import check_option, check_weights
from ..rows.blocks import Block
from ..rows.moments import column_moments
from . import Huber, Loss, Quantile, Softmax
from .scaled import quantiles, robust_spread

#: Further out than this many units a target pulls no harder on a robust loss, and
#: would only drown the digits of its sum.
FARTHEST = 1e7


@dataclass(frozen=True)
class TargetScale:
    """The fit sees `(y - centre) / unit`. A constant output has unit 0."""

    centre: Array
    unit: Array
    link: str

    def apply(self, Y: Array) -> Array:
        """Scale targets (outputs, rows)."""
        divisor = np.where(self.unit > 0, self.unit, np.inf)
        scaled = (Y - self.centre[:, None]) / divisor[:, None]
        return scaled.clip(-FARTHEST, FARTHEST)

    def inverse(self) -> "TargetScale":
        """Return the scale whose `restore` takes a model back to the scaled targets."""
        unit = 1 / np.where(self.unit > 0, self.unit, np.inf)
        return TargetScale(-self.centre * unit, unit, self.link)

    def restore_all(self, fitted: Fitted) -> Fitted:
        """Rewrite every part of a fit in the targets' own units."""
        fitted = replace(fitted, stages=tuple(map(self.restore, fitted.stages)))
        if self.link != "identity":
            return fitted
        unit, posterior, errors = self.unit[:, None], fitted.posterior, fitted.errors
        posterior = replace(
            posterior,
            intercept=unit * posterior.intercept,
            loadings=unit * posterior.loadings,
        )
        if errors is not None:
            knots = self.centre[:, None] + unit * errors.knots
            noise, spreads = self.unit * errors.noise, unit * errors.spreads
            errors = replace(errors, noise=noise, knots=knots, spreads=spreads)
        return replace(fitted, posterior=posterior, errors=errors)

    def restore(self, model: Model) -> Model:
        """Rewrite a model of the scaled targets in the targets' own units."""
        if self.link == "log":
            return replace(model, intercept=model.intercept + np.log(self.unit))
        intercept = self.centre + self.unit * model.intercept
        return replace(model, intercept=intercept, loadings=self.unit * model.loadings)


def target_scale(
    blocks: list[Block], loss: Loss, out_dim_weights: str | ArrayLike
) -> TargetScale:
    """Find the units in which a constant model has a loss of about 1."""
    if isinstance(loss, Softmax):
        return TargetScale(np.zeros(1), np.ones(1), loss.link)
    _, _, centre, size, *_ = column_moments(blocks, lambda block: block.Y)
    if loss.link == "log":
        # This deviance is linear in the unit, and about the variance over the mean.
        mean = np.where(centre > 0, centre, 1.0)
        root = np.where(size > 0, size, mean) / np.sqrt(mean)
        return TargetScale(0 * mean, _units(root, out_dim_weights) ** 2, loss.link)
    if isinstance(loss, Huber | Quantile):
        _, Y, weights = blocks[0]
        centre = quantiles(Y, weights, 0.5)
        spread = robust_spread(Y - centre[:, None], weights)
        size = np.where((spread > 0) & (size > 0), spread, size)
    return TargetScale(centre, _units(size, out_dim_weights), loss.link)


def _units(deviation: Array, weights: str | ArrayLike) -> Array:
    """Return the unit of each output in which all errors count the same."""
    if isinstance(weights, str):
        check_option(weights, "out_dim_weights", ("inverse-variance", "uniform"))
        if weights == "inverse-variance":
            return deviation
        weights = np.ones(len(deviation))
    sizes = deviation * check_weights(weights, "out_dim_weights", len(deviation)) ** 0.5
    # An output of weight 0 has no say in the terms, but still gets its loadings.
    sizes = np.maximum(sizes / (sizes.max() or 1.0), 1e-5)
    return deviation / sizes * np.sqrt(np.mean(sizes**2))
