"""From the terms, the linear floor and their trials, to the main terms of the model."""

from functools import partial

import numpy as np

from ..._utils.arrays import Array
from ..rows.blocks import Block
from ..solver.linear import Linear, fit_linear
from ..solver.stacking import stack
from ..solver.state import State
from ..terms.smoothers import straight
from .criterion import prices_of_blend, worth_reading
from .holdout import Trials
from .stagewise import Path

#: More rows let terms depart from the floor by this many times what the trials' did.
SLACK = 1.5


def blend(path: Path, trials: Trials) -> tuple[Path, Trials]:
    """Mix the floor and the last terms, in the shares that predict held-out rows best."""
    state, floor = path[-1], trials.floor
    members = np.array([trials.of_held(trials.linear), trials.of_held(trials.main)])
    prices = prices_of_blend(state, trials.held, min(floor.weights.shape))
    of_floor, of_terms = stack(members, trials.held, state.objective.loss, prices)
    if of_terms and (trusted := _resemblance(state, trials, members)) < 1:
        of_floor, of_terms = of_floor + (1 - trusted) * of_terms, trusted * of_terms
    if of_terms == 1 and not of_floor:
        return path, trials
    if of_floor and state.objective.rows.n_rows > len(trials.rows.weights):
        floor = fit_linear(state.objective.rows, floor.loss, floor)
    constant = trials.rows.X[:, 0]
    intercept = constant + of_floor * (floor.intercept - constant)
    intercept += of_terms * (state.terms.intercept - constant)

    terms, prior, size = state.terms, state.prior, state.terms.layout.size
    params, precision = terms.params.copy(), prior.precision.copy()
    params[:, :size] *= of_terms
    precision[:, :size] /= (of_terms or 1) ** 2
    mixed = state._replace(
        terms=terms.moved(intercept, params),
        prior=prior._replace(precision=precision, dof=min(of_terms, 1) * prior.dof),
    )
    if not of_terms:
        mixed = mixed.take(np.zeros(terms.n_terms, dtype=bool))._replace(progress=0.0)
    if of_floor:
        mixed = _with_floor(mixed, floor, of_floor)
    main = of_floor * trials.linear + of_terms * trials.main
    return [*(path if of_terms else ()), mixed.measured()], trials._replace(main=main)


def _resemblance(state: State, trials: Trials, members: Array) -> float:
    """Return how much of the terms' departure from the floor the trials can vouch for.

    Terms that chase a few outliers can depart far more than those of any fold did.
    """
    held, sample = trials.held, state.objective.rows.sample

    def departure(rows: Block, *etas: Array) -> float:
        # In residuals, for a surer logit is no departure.
        first, second = (
            state.objective.loss.derivatives(eta, rows.Y, rows.weights).residual
            for eta in etas
        )
        return np.sum((first - second) ** 2 / rows.weights) / rows.weights.sum()

    own = departure(
        sample, state.terms.predict(sample.X), trials.floor.predict(sample.X)
    )
    return min(
        SLACK * np.sqrt(departure(held, *(held.X + members)) / (own + 1e-300)), 1
    )


def _with_floor(state: State, floor: Linear, share: float) -> State:
    """Add a `share` of the floor's weights, as a straight term for each of its axes."""
    rows, loss, settings, _ = state.objective
    values, vectors = rows.spectrum
    weights = floor.weights
    if loss.of_classes and len(weights) > 1:  # Adding to every logit changes nothing.
        weights = weights - weights.mean(axis=0)
    axes, sizes, _ = np.linalg.svd(weights @ vectors * values**0.5, full_matrices=False)
    needed = worth_reading(state, (share * sizes) ** 2) | (sizes == sizes[0])
    count = int(np.sum(needed & (sizes > max(1e-3 * sizes[0], 1e-4))))
    line, dispersion = straight(settings.smoother.degree), state.dispersion
    for axis, size in zip(axes.T[:count], sizes, strict=False):
        loadings, slope = axis * np.sign(axis.sum() or 1), share * size
        direction = loadings @ weights / size
        state = state.appended(
            direction, loadings, partial(np.multiply, slope), 1.0, line, direction != 0
        )
        (precision, dof, _), first = state.prior, state.terms.layout.first_weight
        precision[-1, :first] = floor.ridge * (direction @ direction) / dispersion
        precision[-1, 0] *= state.terms.grids[-1, 1] ** -2  # Its rise is over the grid.
        precision[-1, state.terms.layout.size : first] *= slope**2
        precision[-1, first:] = floor.ridge * slope**2 / dispersion
        dof[-1, first:] = min(share, 1) * floor.dof / count
    return state
