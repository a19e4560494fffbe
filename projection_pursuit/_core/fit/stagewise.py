"""From a state to one with more terms, more knots or more rows."""

from dataclasses import replace
from functools import partial
from math import exp, inf, log

import numpy as np

from ..losses.base import EXACT
from ..rows.blocks import Rows
from ..search.new_term import new_term
from ..solver.backfit import QUICK_SWEEPS, backfit, sweep
from ..solver.linear import fit_linear
from ..solver.objective import Objective
from ..solver.state import State
from ..terms.layout import Layout
from .additive import lines_by_column

#: The one price: the share of the score that a further term must remove, where a detail
#: can take what is left. Any other addition must remove its square.
PRICE = 0.05
#: A search in pure noise can remove about so many rows' share of the score.
LUCK = 8.0


def begin(objective: Objective) -> State:
    """Return the model without terms, or straight ones by column or for many classes.

    Each class needs a logit of its own, and no one of those pays without the others.
    """
    state, (rows, loss, settings, _) = State.constant(objective).adapted(), objective
    many = loss.link == "softmax" and settings.turn and not rows.constraints
    if not (many or settings.additive):
        return state
    state = state._replace(linear=(linear := fit_linear(rows, loss, max_steps=8)))
    seeded = state._replace(terms=replace(state.terms, intercept=linear.intercept))
    axes = list(zip(*linear.axes(rows), strict=True))[: settings.most_terms]
    lines = lines_by_column(state, linear) if settings.additive else axes
    for direction, loadings, slope, *form in lines:
        # A curve sheds freedom sooner than it gains it, so an additive one starts free.
        variance = slope**2 / 4 / linear.dof * len(loadings) + settings.additive
        line = partial(np.multiply, slope)
        seeded = seeded.appended(direction, loadings, line, variance, *form)
    if not settings.additive:
        return backfit(seeded.measured(), 2) if axes[1:] else state
    for _ in range(2 * QUICK_SWEEPS):  # The score would stop these too soon.
        seeded = sweep(seeded)[0]
    return refine_knots(backfit(seeded.adapted(), 1))


def grow(state: State, limit: float = inf) -> State:
    """Add terms until one fails to pay the price."""
    again, settings = False, state.objective.settings
    limit = min(limit, settings.most_terms)
    if settings.additive:  # Further outputs may need further curves of a column.
        limit = len(state.prior.relevance) * (len(state.terms.intercept) - 1) * 2
    while state.n_terms < limit and state.score() > EXACT**0.75:
        if not (larger := new_term(state, again=again)):
            break
        # A step on one column may have gone first, ahead of a better term.
        begun = state.terms.layout.columns.sum() > 1 and not settings.r
        price = PRICE if settings.most_small_terms and begun else PRICE**2
        if not (state.n_terms or settings.r):  # Held-out rows will judge the first.
            price = log(EXACT)
        else:  # No detail can follow far targets, so reaching them pays too.
            reached = (state.outlying - larger.outlying) / state.misfit()
            price = max(price - reached, PRICE**2)
        if kept := _attempt(state, larger, price):
            kept = kept._replace(earlier=(*state.earlier, state.terms))
            state, again = refine_knots(kept.adapted()), False
        elif not (again := not again and larger.terms.layout.columns[-1].sum() == 1):
            break
    return state


def _attempt(
    state: State, proposal: State, price: float, layout: Layout | None = None
) -> State | None:
    """Backfit a proposal, and return it if it beats `state` by the price and by luck."""
    rows, loss, settings, _ = state.objective
    # A term moves one mixture of the outputs, which holds this share of their noise.
    exposure = 1 if loss.of_classes else state.sharing / len(state.terms.intercept)
    asked = (price + LUCK / rows.n) * exposure * (not settings.literal)
    goal = state.score() * exp(-asked)
    fitted = backfit(proposal, layout=layout, goal=goal)
    return fitted if fitted.score() < goal else None


def refine_knots(state: State) -> State:
    """Double the knots of the curves that use most of their basis, while that pays."""
    old, objective = state.terms.layout, state.objective
    used = state.prior.dof[:, 1 : old.size].sum(axis=1)
    pairs = zip(old.smoothers, used, strict=True)
    smoothers = tuple((4 * d >= 3 * (s.size - 1) and s.finer()) or s for s, d in pairs)
    if smoothers == old.smoothers:
        return state
    # Knots must pay for their degrees of freedom, even where terms need not.
    judged = objective._replace(settings=replace(objective.settings, r=None))
    trial = state._replace(objective=judged)
    refined = _attempt(trial, trial, PRICE**2, Layout(smoothers, old.columns))
    return refine_knots(refined._replace(objective=objective)) if refined else state


def enlarge(state: State, rows: Rows) -> State:
    """Carry a state over to more rows, where more terms and knots may pay."""
    objective, before = state.objective.on(rows, state.terms), state.objective.rows
    if not (count := state.n_terms):
        return grow(begin(objective))
    # More rows will show no further term, unless they take much off its price.
    grew = all(s.n_rows == before.n_rows for s in state.history if s.n_terms == count)
    relief = (LUCK + state.dof / count) * (1 / before.n - 1 / rows.n)
    sums = np.multiply([state.deviance, state.outlying], rows.n / before.n)
    state = state._replace(objective=objective, deviance=sums[0], outlying=sums[1])
    state = refine_knots(backfit(state._replace(damping=0.0).adapted()))
    return grow(state) if grew or relief > PRICE**2 else state
