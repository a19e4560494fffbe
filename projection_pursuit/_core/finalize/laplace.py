"""From fitted terms and a linear model to their mixture, with its normal posterior."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ..._model.doubt import Slopes
from ..._model.fitted import Fitted
from ..._utils.arrays import Array
from ..rows.blocks import Block
from ..solver.gauss_newton import LEAST_CURVATURE, inverse_root
from ..solver.linear import Linear, centred, fit_linear
from ..solver.state import State
from ..terms.layout import Unknowns
from ..terms.terms import Terms

#: With more parameters than this, so many random mixtures of the modes stand for all.
#: Deviations are then right to about 5%.
MAX_MODES = 200
#: Terms are taken in independent batches of up to this many parameters.
MAX_BATCH = 600


class Estimate(NamedTuple):
    """Terms, and the modes of their posterior along a last axis (see `Posterior`)."""

    terms: Terms
    params: Array  # (terms, parameters, modes)
    loadings: Array  # (1 + terms, outputs, modes), of 1 and of standardised curves
    dof: Array  # (terms,)


def inverse_roots(state: State) -> Iterator[tuple[Unknowns, Array]]:
    """Yield batches of unknowns, each with a root of its covariance over the dispersion."""
    layout, ridge = state.terms.layout, state.noise() * state.prior.precision
    for part in map(layout.unknowns, layout.batches(MAX_BATCH)):
        gram = state.objective.thinned.expand(state.terms, part)[3]
        yield part, inverse_root(gram, ridge[part.active][part.free], part.ends)


def mixture(state: State, linear: Linear | None, shares: Array) -> Estimate:
    """Add shares of a linear model, as straight terms, and of the terms to the constant.

    Their variances, by Laplace's approximation, are averaged, as those of rivals are.
    """
    (rows, loss, settings, _), flat = state.objective, State.constant(state.objective)
    state, constant = state if shares[1] else flat, flat.terms.intercept
    terms, count, n_outputs = state.terms, state.n_terms, len(constant)
    intercept = constant + shares[1] * (terms.intercept - constant)
    terms = replace(terms, loadings=shares[1] * terms.loadings, intercept=intercept)
    if linear and shares[0]:
        linear = fit_linear(rows, linear.loss, linear)
        directions, loadings, slopes = linear.axes(rows)
        sizes = shares[0] * slopes[:, None] * loadings
        intercept = intercept + shares[0] * (linear.intercept - constant)
        terms = replace(terms, intercept=intercept)
        terms = terms.plus_lines(directions, sizes, settings.smoother.degree)

    free, size = terms.layout.free.copy(), terms.layout.size
    free[count:, size:], free[count:, 1] = True, False
    draws = _draws(free.sum() + (1 + len(free)) * n_outputs)
    params, dof = np.zeros((*free.shape, draws.shape[1])), np.zeros(len(free))
    params[free], shared = np.split(draws, [free.sum()])
    dof[:count] = state.prior.dof.sum(axis=1) * min(shares[1], 1)
    noise = state.noise() * loss.inefficiency
    widths = np.sqrt(shares.sum() / (shares + 1e-9))
    for (active, used, _), root in inverse_roots(state):
        params[active][used] = widths[1] * noise**0.5 * root @ params[active][used]
    if linear and len(free) > count:
        _, (centre,), (values,), (vectors,) = centred(linear.grams.mean(axis=0)[None])
        root = vectors * (values > 0) / np.sqrt(values + linear.ridge)
        lines, noise = params[count:], linear.noise(rows) * linear.loss.inefficiency
        lines *= widths[0] * noise**0.5 / slopes[:, None, None]
        lines[:, size:] = root @ lines[:, size:]
        lines[:, 0] /= linear.grams[:, 0, 0].mean() ** 0.5
        lines[:, 0] -= centre @ lines[:, size:]
        dof[count:] = min(shares[0], 1) * (linear.dof - n_outputs) / len(slopes)
    # A projection keeps its variance. For a line, a stretch is a change of its slope.
    stretch = (terms.directions @ rows.covariance)[:, None] @ params[:, size:]
    params[:, size:] -= terms.directions[:, :, None] * stretch
    params[count:, 1] = stretch[count:, 0]

    # The curves' own modes hold what lies along the loadings.
    (total,) = state.objective.reduce(terms, lambda _, at: (at.diagonal().sum(axis=1),))
    shared = shared.reshape(1 + len(free), n_outputs, -1)
    shared *= np.sqrt(noise / (total + LEAST_CURVATURE))[:, None]
    shared[0] -= np.linalg.pinv(terms.loadings) @ (terms.loadings @ shared[0])
    along = terms.loadings[:, None]
    shared[1:] -= np.linalg.pinv(along) @ (along @ shared[1:])
    return Estimate(terms, params, shared, dof)


def residual_slopes(
    fitted: Fitted, state: State, basis: Any, raw: Block, left_out: tuple
) -> Slopes:
    """Regress the residuals of `raw` rows on the columns, all but without shrinkage."""
    (rows, loss, *_), ((_, Y, weights, _), eta, _) = state.objective, left_out
    at, (values, vectors) = loss.derivatives(eta, Y, weights), rows.spectrum
    bends = at.diagonal().sum(axis=1) / weights.sum() + 1e-300
    squares = at.residual**2 @ (1 / weights) / weights.sum()
    root = basis.T @ (vectors / np.sqrt(rows.n * values + 1))
    X, modes = fitted.encoding.encode(raw.X), root @ _draws(len(values))
    at = loss.derivatives(fitted.model.eta(X), raw.Y, raw.weights / raw.weights.mean())
    # The other rows' residuals are unknown, and count as 0.
    pulls = at.residual @ (X.T - np.average(X, 1, raw.weights)) * (rows.n / rows.n_rows)
    slopes, std = pulls / bends[:, None] @ root @ root.T, squares**0.5 / bends
    return Slopes(slopes, loss.inefficiency * std, modes.astype(np.float32, order="C"))


def _draws(size: int) -> Array:
    """Return modes (size, count) whose covariance is about the identity."""
    if size <= MAX_MODES:
        return np.eye(size)
    return np.random.default_rng(0).choice([-1, 1], (size, MAX_MODES)) / MAX_MODES**0.5
