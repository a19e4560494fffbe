"""From a model's residuals to the starts of the search for a new term."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from ..._utils.arrays import Array
from ..losses.base import Derivatives
from ..rows.blocks import Block, Sums
from ..solver.state import State
from .bins import binned_residuals, leading_loadings

#: Candidates are screened by the residual's means in bins of the projection.
N_BINS = 10
BIN_REACH = N_BINS / 4
BIN_CENTRES = (2 * np.arange(N_BINS) + 1 - N_BINS) * BIN_REACH / N_BINS
#: This is added to the variances of the columns, wherever they are inverted.
RIDGE = 0.04
#: A quick search screens so many random directions, and a thorough one their square.
N_RANDOM, N_STARTS = 20, 3
#: Two starts are the same if their projections correlate more than this.
SAME = 0.9
#: A start is followed only if it gains this share of what the best does.
RIVAL = 0.7
#: A thorough search is spared if a quick one removes this share of the misfit.
CLEAR = 0.15


def starts(state: State) -> Iterator[State]:
    """Yield `state` plus one new term, for each of the best distinct candidates."""
    rng, covariance = state.objective.settings.rng, state.objective.rows.covariance

    def random(count: int) -> Array:
        drawn = rng.standard_normal((count, len(covariance)))
        drawn[::2] *= rng.random_sample(drawn[::2].shape) < 3 / len(covariance)
        return drawn * np.sqrt(state.prior.relevance)

    quick = *_from_moments(state), np.eye(len(covariance)), random(N_RANDOM)
    screened = [_screen(state, np.vstack(quick))]
    if screened[0][-1].max(initial=0) < CLEAR * state.misfit():
        screened.append(_screen(state, random(N_RANDOM**2)))
    found, residual, curvature, gain = map(np.concatenate, zip(*screened, strict=True))

    gain *= gain > RIVAL * gain.max(initial=0)
    for _ in range(N_STARTS):
        if not (gain > 0).any():
            return
        sums, weights = residual[best := gain.argmax()], curvature[best]
        steps = sums @ (loadings := leading_loadings(sums, weights)) / weights[:, 0]
        curve: Any = partial(np.interp, xp=BIN_CENTRES, fp=steps)
        yield state.appended(found[best], loadings, curve, gain[best] / weights.sum())
        gain[np.abs(found @ (covariance @ found[best])) > SAME] = 0


def _from_moments(state: State) -> tuple[Array, ...]:
    """Return the directions in which the residual has most slope and most curvature."""
    rows, (values, vectors) = state.objective.rows, state.objective.rows.spectrum
    whiten, leading = vectors / np.sqrt(values + RIDGE), np.ones(1)

    def moments(block: Block, at: Derivatives) -> Sums:
        X, pulls = block.X.astype(np.float32), np.float32(leading @ at.residual)
        return block.X @ at.residual.T, (X * pulls) @ X.T

    if len(state.terms.intercept) > 1:
        leading = state.leading_axis()[0]
    slope, hessian = state.objective.reduce(state.terms, moments)
    slope = slope @ np.linalg.svd(whiten.T @ slope, full_matrices=False)[2][:2].T
    # These ridges run from the plain gradient to nearly least squares.
    ridges = RIDGE ** np.array([0, 1, 3])[:, None, None]
    sloped = (slope.T @ vectors) / (values + ridges)
    curved = np.linalg.eigh(whiten.T @ hessian @ whiten)[1].T
    extremes = np.vstack([curved[:2], curved[-2:]])
    # Among many columns, noise hides a product of two from the eigenvectors.
    units = 1 / np.sqrt(rows.covariance.diagonal() + RIDGE)
    products = np.triu(np.abs(hessian) * units * units[:, None], 1)
    first, second = np.divmod(np.argsort(-products, axis=None)[:N_STARTS], len(units))
    first, second = np.diag(units)[first], np.diag(units)[second]
    sloped = sloped.reshape(-1, len(values)) @ vectors.T
    return sloped, extremes @ whiten.T, first + second, first - second


def _screen(state: State, directions: Array) -> tuple[Array, ...]:
    """Scale `directions` to unit variance, and fit a step function along each.

    Returns them, their sums (candidates, bins, k) of residuals and curvatures, and gains.
    """
    if constraints := state.objective.rows.constraints:
        directions = constraints.allowed(directions)
    variance = np.vecdot(directions @ state.objective.rows.covariance, directions)
    usable = variance > 1e-12 * np.vecdot(directions, directions)
    directions = directions[usable] / np.sqrt(variance[usable])[:, None]

    scaled, shape = directions / BIN_REACH, (len(directions), N_BINS)
    sums = binned_residuals(state, lambda X, few: scaled[few] @ X, shape)
    curvature, residual = sums[..., :1], sums[..., 1:]
    # Thin bins lean on the straight line, which so also wins a tie.
    slopes = BIN_CENTRES @ residual / (BIN_CENTRES**2 @ curvature + 1e-300)
    curvature += (prior := curvature[:1].sum() / N_BINS / 4)
    residual += prior * BIN_CENTRES[:, None] * slopes[:, None]
    gain = np.einsum("cbk,cbk->c", residual / curvature, residual)
    return directions, residual, curvature, gain
