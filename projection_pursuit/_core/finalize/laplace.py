"""From fitted terms or a linear model to an estimate, with its normal posterior."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..._utils.arrays import Array
from ..solver.gauss_newton import inverse_root
from ..solver.linear import Linear, centred, fit_linear
from ..solver.state import State
from ..terms.layout import Unknowns
from ..terms.terms import Terms

#: With more parameters than this, so many random mixtures of the modes stand for all.
#: Deviations are then right to about 5%.
MAX_MODES = 200
#: Terms are taken in independent batches of up to this many parameters, or a quarter as
#: many when several outputs share them.
MAX_BATCH = 1500


class Estimate(NamedTuple):
    """Terms, and the modes of their posterior along a last axis (see `Posterior`)."""

    terms: Terms
    intercept: Array  # (outputs, modes)
    params: Array  # (terms, parameters, modes)
    dof: Array  # (terms,)


def inverse_roots(state: State) -> Iterator[tuple[Unknowns, Array]]:
    """Yield batches of unknowns, each with a root of its covariance over the dispersion."""
    layout, ridge = state.terms.layout, state.noise() * state.prior.precision
    batches = layout.batches(MAX_BATCH // min(layout.n_outputs, 2) ** 2)
    parts = list(map(layout.unknowns, batches))
    grams = state.objective.grams(state.terms, parts)
    for part, gram in zip(parts, grams, strict=True):
        yield part, inverse_root(gram, ridge[part.active][part.free], part.ends)


def of_terms(state: State) -> Estimate:
    """Return Laplace's approximation at the solver's last state."""
    (rows, loss, *_), terms = state.objective, state.terms
    n_outputs, layout = len(terms.intercept), terms.layout
    noise = state.noise() * loss.inefficiency
    draws = _draws(n_outputs + int(layout.free.sum()), noise)
    intercept = draws[:n_outputs]
    params = np.zeros((*layout.free.shape, draws.shape[1]))
    params[layout.free], shifts = draws[n_outputs:], []
    if not terms.n_terms:
        (curvature,) = state.objective.reduce(
            terms, lambda _, at: (at.curvature.sum(1),)
        )
        intercept = intercept / curvature[:, None] ** 0.5
        return Estimate(terms, intercept, params, np.empty(0))
    for (active, free, _), root in inverse_roots(state):
        # The intercept's own uncertainty counts once.
        modes = root @ np.vstack([intercept * (not active.start), params[active][free]])
        params[active][free] = modes[n_outputs:]
        shifts.append(modes[:n_outputs])
    turns = params[:, layout.first_weight :]  # They must keep a projection's variance.
    tangents = terms.directions @ rows.covariance
    turns -= terms.directions[:, :, None] * (tangents[:, None] @ turns)
    return Estimate(terms, np.sum(shifts, axis=0), params, state.prior.dof.sum(axis=1))


def of_linear(linear: Linear, state: State) -> Estimate:
    """Restate a linear model of the rows of `state`, with a straight term for each axis."""
    rows, _, settings, _ = state.objective
    directions, loadings, slopes = axes = linear.axes(rows)
    terms = Terms.straight(linear.intercept, *axes, settings.smoother.degree)
    n_outputs = len(linear.intercept)
    noise = linear.noise(rows) * linear.loss.inefficiency
    draws = _draws(n_outputs + directions.size, noise)
    _, (centre,), (values,), (vectors,) = centred(linear.grams.mean(axis=0)[None])
    root = vectors * (values > 0) / np.sqrt(values + linear.ridge)
    weights = root @ draws[n_outputs:].reshape(*directions.shape, draws.shape[1])
    intercept = draws[:n_outputs] / linear.grams[:, 0, :1] ** 0.5
    intercept -= loadings.T @ (centre @ weights)
    # A change of the weights along a direction is one of its slope. The rest turns it.
    along = (directions @ rows.covariance)[:, None] @ weights
    turns = (weights - directions[:, :, None] * along) / slopes[:, None, None]
    fixed = np.zeros((*loadings.shape, draws.shape[1]))
    dof = np.full(len(slopes), (linear.dof - n_outputs) / max(len(slopes), 1))
    return Estimate(terms, intercept, np.hstack([along, fixed, turns]), dof)


def mixture(linear: Linear, state: State, shares: Array) -> Estimate:
    """Add shares of a linear model and of the terms to the constant eta.

    Their variances are averaged, as those of rival models are.
    """
    (rows, *_), flat = state.objective, State.constant(state.objective)
    estimates = (
        [of_linear(fit_linear(rows, linear.loss, linear), state)] if shares[0] else []
    )
    estimates += [of_terms(state)] if shares[1] else []
    if not estimates:
        return of_terms(flat)
    constant, shares = flat.terms.intercept, shares[shares > 0]
    terms = Terms.joined([e.terms for e in estimates], shares)
    departures = [e.terms.intercept - constant for e in estimates]
    terms = terms.moved(constant + shares @ departures)
    n_modes = sum(e.intercept.shape[1] for e in estimates)
    params, first, mode = np.zeros((*terms.params.shape, n_modes)), 0, 0
    widths = np.sqrt(shares.sum() / shares)
    for (part, _, modes, _), share, width in zip(
        estimates, shares, widths, strict=True
    ):
        block = params[first : first + len(modes), :, mode : mode + modes.shape[2]]
        block[:] = width * part.layout.pad(modes, terms.layout.size)
        block[:, : terms.layout.size] *= share
        first, mode = first + len(modes), mode + modes.shape[2]
    factors = shares * widths
    intercepts = [e.intercept * by for e, by in zip(estimates, factors, strict=True)]
    dof = [e.dof * min(share, 1) for e, share in zip(estimates, shares, strict=True)]
    return Estimate(terms, np.hstack(intercepts), params, np.hstack(dof))


def _draws(size: int, variance: float) -> Array:
    """Return modes (size, count) whose covariance is about `variance` times identity."""
    if size <= MAX_MODES:
        return np.eye(size) * variance**0.5
    signs = np.random.default_rng(0).choice([-1, 1], (size, MAX_MODES))
    return signs * (variance / MAX_MODES) ** 0.5
