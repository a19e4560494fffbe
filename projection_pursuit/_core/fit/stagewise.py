"""From a path to a longer or better one. A path holds fitted states of rising size."""

from dataclasses import replace
from itertools import islice
from math import inf

import numpy as np

from ..losses import EXACT
from ..rows.blocks import Rows
from ..search.discriminants import discriminant_terms
from ..search.new_term import SCOUTING_STEPS, new_term
from ..solver.backfit import backfit, converge
from ..solver.objective import Objective
from ..solver.state import State
from ..terms.layout import Layout
from ..terms.smoothers import LEAST_SEGMENTS, MOST_SEGMENTS, spline
from . import criterion
from .criterion import attempt
from .sparsity import sparsified

Path = list[State]

#: A curve that uses this share of its basis is held back by the number of knots.
SATURATED = 0.75
#: Beyond this many rows, terms are sought only while the last sample gave a new one.
SEARCH_ROWS = 40_000
#: A curve may pass the range of its values at the rows by this share of that range.
OVERSHOOT = 0.1


def begin(objective: Objective) -> Path:
    """Return the model without terms, and for many classes their first terms."""
    state, settings = State.constant(objective).measured().adapted(), objective.settings
    many_classes = objective.loss.of_classes and len(state.terms.intercept) > 2
    if many_classes and settings.turn and not objective.rows.constraints:
        # A linear model needs a term for each logit, of which no one pays by itself.
        seeds = list(islice(discriminant_terms(state), settings.most_terms))
        if len(seeds) > 1:
            return [state, backfit(seeds[-1].measured(), SCOUTING_STEPS)]
    return [state]


def grow(path: Path, limit: float = inf) -> Path:
    """Add terms until two searches in a row have failed to meet the criterion."""
    state, failures = path[-1], 0
    limit = min(limit, state.objective.settings.most_terms)
    while failures < 2 and state.n_terms < limit and state.score() > 100 * EXACT:
        larger = new_term(state, again=failures > 0)
        if larger is None:
            break
        if kept := attempt(larger, criterion.goal_for_term(state, larger, path[0])):
            state = refine_knots(kept).adapted()
            path, failures = [*path, state], 0
        else:
            failures += 1
    return path


def refine_knots(state: State) -> State:
    """Give the curves more knots for as long as one of them needs them."""
    objective = state.objective
    if objective.settings.literal:
        # Knots must pay for their degrees of freedom, even so.
        settings = replace(objective.settings, r=None)
        state = state._replace(objective=objective._replace(settings=settings))
    while state.score() < state.refine_below:
        old = state.terms.layout
        used = state.prior.dof[:, : old.size].sum(axis=1)
        smoothers = tuple(
            (dof >= SATURATED * smoother.size and smoother.finer()) or smoother
            for smoother, dof in zip(old.smoothers, used, strict=True)
        )
        if smoothers == old.smoothers:
            break
        layout = Layout(smoothers, old.columns, old.n_outputs)
        refined = attempt(state, criterion.goal_for_knots(state), layout=layout)
        state = refined or state._replace(refine_below=state.score() / 2)
    return state._replace(objective=objective)


def enlarge(path: Path, rows: Rows) -> Path:
    """Carry the path over to more rows, where more terms and knots may pay."""
    state, before = path[-1], path[-1].objective.rows
    growing = len(path) == 1 or path[-2].objective.rows.n_rows == before.n_rows
    growth, objective = rows.n / before.n, state.objective.on(rows, state.terms)
    if state.n_terms:
        state = state._replace(
            objective=objective,
            deviance=growth * state.deviance,
            outlying=growth * state.outlying,
            refine_below=inf,
        )
        path = [*path[:-1], refine_knots(backfit(state.adapted()))]
    else:
        path = begin(objective)
    return grow(path) if growing or rows.n_rows <= SEARCH_ROWS else path


def settle(path: Path) -> Path:
    """Backfit the last state of the path until it has converged."""
    return [*path[:-1], converge(path[-1])]


def finish(path: Path) -> Path:
    """Settle the last state of the path, and drop what the rows do not support."""
    return [*path[:-1], _without_overshoot(sparsified(converge(path[-1])))]


def _without_overshoot(state: State) -> State:
    """Cut off what curves do between distant rows, far beyond their values at any row."""
    rows, _, settings, _ = state.objective
    terms, old = state.terms, state.terms.layout
    if not (terms.n_terms and settings.smoother.finer()):
        return state
    Z = terms.directions @ rows.sample.X
    between = np.linspace(Z.min(axis=1), Z.max(axis=1), 4 * LEAST_SEGMENTS, axis=1)
    seen, drawn = terms.curves_at(Z)[0], terms.curves_at(between.copy())[0]
    limits = np.column_stack([seen.min(axis=1), seen.max(axis=1)])
    limits += np.diff(limits) * [-OVERSHOOT, OVERSHOOT]
    wild = (drawn.min(axis=1) < limits[:, 0]) | (drawn.max(axis=1) > limits[:, 1])
    if not wild.any():
        return state
    limits[~wild] = -inf, inf
    fine = spline(settings.smoother.degree, MOST_SEGMENTS)
    smoothers = [fine if own else s for own, s in zip(wild, old.smoothers, strict=True)]
    return state.redrawn(
        Layout(smoothers, old.columns, old.n_outputs), limits
    ).measured()
