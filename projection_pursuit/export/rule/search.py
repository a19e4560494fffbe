"""Search for the weighted sum, and the cuts on it, that best match two-class labels.

Agreement is a step function of the weights, so they are fitted to smooth stand-ins for
it. The cuts are then exact. The two classes count alike, or a rare one would be given up.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.linalg import orth
from scipy.optimize import minimize
from scipy.special import expit, log_expit

from ..._utils.arrays import Array

#: The ridge on standardised weights, which keeps them finite when the labels separate.
RIDGE = 1e-3
#: A band is harder to read than a threshold, so its errors count this many times.
BAND_COST = 1.05


class Cut(NamedTuple):
    """The label is `inside` (0 or 1) if `low < sum <= high`, and else the other."""

    cost: float
    inside: int
    low: float
    high: float


def decide(sums: Array, inside: int, low: float, high: float) -> Array:
    """Return the labels that a cut gives."""
    return np.where((low < sums) & (sums <= high), inside, 1 - inside)


def _balanced(labels: Array) -> Array:
    """Return weights of mean 1 for the rows, with one total for each class."""
    _, classes, counts = np.unique(labels, return_inverse=True, return_counts=True)
    return len(labels) / len(counts) / counts[classes]


def best_cut(sums: Array, labels: Array) -> Cut | None:
    """Return the threshold or band of least balanced error, unless all sums are equal."""
    values, group = np.unique(sums, return_inverse=True)
    if len(values) < 2:
        return None
    cuts, worth, half = [], _balanced(labels), len(labels) / 2
    for inside in 0, 1:
        # Between two cuts, the rise in lead is the rows that belong less the rest.
        lead = np.bincount(group, np.where(labels == inside, worth, -worth)).cumsum()
        errors = half - lead + np.minimum.accumulate(lead)
        i = int(lead[:-1].argmin())
        cost = round(half - lead[-1] + lead[i], 6)  # Equal costs must tie.
        cuts.append(Cut(cost, inside, _between(values, i), np.inf))
        j = int(errors[:-1].argmin())
        if (i := int(lead[: j + 1].argmin())) < j:
            cost = round(errors[j] + 1, 6) * BAND_COST
            cuts.append(Cut(cost, inside, _between(values, i), _between(values, j)))
    return min(cuts)


def _between(values: Array, i: int) -> float:
    """Return a number of few digits, well between a value and the next."""
    return shortest(values[i] / 2 + values[i + 1] / 2, (values[i + 1] - values[i]) / 4)


def shortest(value: float, tolerance: float) -> float:
    """Round to the fewest digits that stay within the tolerance."""
    roundings = (0.0, *(float(f"{value:.{digits}e}") for digits in range(17)))
    return next(near for near in roundings if abs(near - value) <= tolerance)


def candidates(
    design: Array, columns: Array, labels: Array, projections: Array, most: int
) -> Iterator[Array]:
    """Yield weights for the standardised `design` that use at most `most` `columns`.

    The model's `projections` (rows, terms) suggest where a band may lie.
    """
    signs = 2.0 * labels - 1
    for guide, band in [(signs, False), *((z, True) for z in projections.T)]:
        whole = list(_fits(design, signs, guide, band))
        if len(np.unique(columns)) <= most:
            yield from whole
            continue
        for target in guide, design @ whole[-1]:
            kept = _select(design, columns, target, most)
            for fitted in _fits(design[:, kept], signs, target, band):
                weights = np.zeros(len(columns))
                weights[kept] = fitted
                yield weights


def _select(design: Array, columns: Array, target: Array, most: int) -> Array:
    """Mark the terms of the columns that forward selection takes to explain `target`."""
    rest, kept = design.copy(), np.zeros(len(columns), dtype=bool)
    for _ in range(most):
        gains = (target @ rest) ** 2 / (np.vecdot(rest.T, rest.T) + 1e-6 * len(rest))
        totals = np.bincount(columns, gains)[columns]
        chosen = columns == columns[np.where(kept, -1, totals).argmax()]
        basis = orth(rest[:, chosen])
        rest -= basis @ (basis.T @ rest)
        kept |= chosen
    return kept


def _fits(design: Array, signs: Array, guide: Array, band: bool) -> Iterator[Array]:
    """Yield the weights of a logistic fit, then of one that gives up on far errors."""
    worth = _balanced(signs)
    start, side = np.zeros(design.shape[1] + 2), 0.0
    if band:
        weights = np.linalg.lstsq(design, guide - guide.mean(), rcond=1e-6)[0]
        sums = design @ weights
        # The class with the narrower spread is the one inside.
        side = min(-1.0, 1.0, key=lambda sign: sums[signs == sign].std())
        unit = 2 / (sums.std() or 1.0)
        start = np.append(unit * weights, [-unit * sums[signs == side].mean(), 2.0])
    for bounded in False, True:
        start = minimize(
            _loss,
            start,
            (design, signs, worth, side, bounded),
            method="L-BFGS-B",
            jac=True,
            options={"maxiter": 100},
        ).x
        yield start[:-2]


def _loss(
    params: Array, design: Array, signs: Array, worth: Array, side: float, bounded: bool
) -> tuple[float, Array]:
    """Return the loss and its gradient in the weights, the offset and a band's width."""
    weights, offset, width = params[:-2], params[-2], params[-1]
    sums = design @ weights + offset
    if side:
        distance = np.hypot(sums, 1)
        logits, slopes = side * (width - distance), -side * sums / distance
    else:
        logits, slopes = sums, 1.0
    wrong = expit(-signs * logits)
    losses = wrong if bounded else -log_expit(signs * logits)
    pulls = -signs * worth * (wrong * (1 - wrong) if bounded else wrong)
    along = pulls * slopes
    gradient = np.append(
        along @ design + 2 * RIDGE * weights, [along.sum(), side * pulls.sum()]
    )
    return losses @ worth + RIDGE * weights @ weights, gradient
