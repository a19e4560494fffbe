"""The one judge: from a state and a proposed change, to whether the change stays.

A change stays if its state's score, an estimate of the loss on new rows, is below the
goal that is set here for changes of its kind.
"""

from collections.abc import Sequence
from math import exp, inf, log, sqrt

import numpy as np

from ..._utils.arrays import Array
from ..columns.candidates import Candidate
from ..losses import Loss
from ..rows.blocks import Block
from ..solver.backfit import backfit
from ..solver.state import State
from ..terms.layout import Layout

#: To be worth reading, a term must remove this share of the score and that of so many
#: rows besides, or else 1%.
LEAST_GAIN, LEAST_ROWS = 0.003, 3.5
#: The noise variances that a term fitted to noise removes, for each degree of freedom.
NOISE_GAIN = 4.0
#: The noise variances that each row costs an encoding that goes against the look of its
#: outliers, by keeping isolated ones or by cutting a long tail.
TAIL_PRICE = 0.04
COLUMN_PRICE, SPARSITY_COST = 0.5, 0.005
#: What held-out rows must gain from each part of a model: so many noise variances, and
#: this share of the deviance for each term, or detail, that it gives a person to read.
PART_PRICE, READING_PRICE = 2.0, 0.003
#: Where a detail can take over, a further term must remove this share of the score, or
#: of what the earlier terms removed, if that is less. The share of so many rows is
#: enough, for on many rows a detail cannot match a well-aimed term.
LEAST_GAIN_BESIDE_DETAIL, ROWS_BESIDE_DETAIL = 0.08, 400


def attempt(
    proposal: State, goal: float, *, layout: Layout | None = None
) -> State | None:
    """Backfit a proposal, and return it if its score meets the goal."""
    fitted = backfit(proposal, layout=layout, goal=goal)
    return fitted if fitted.score() < goal else None


def goal_for_term(state: State, larger: State, constant: State) -> float:
    """Return the goal of `larger`, which has one more term."""
    rows = state.objective.rows
    if state.objective.settings.literal:
        return state.score()
    if state.n_terms:
        return exp(-_worth(state, constant) - _uneven_noise(larger)) * state.score()
    if 2 * len(rows.pools) >= rows.n:
        return inf  # No score tells signal from noise here, so shrinkage alone decides.
    # The first term must also beat the luck of a search in pure noise.
    return exp(-6 / rows.n) * state.score()


def goal_for_knots(state: State) -> float:
    """Return the goal of the same terms with more knots."""
    # On many rows, a small share of the score is well beyond chance.
    least = min(0.002 + 60 / state.objective.rows.n, 0.02)
    return (1 - least) ** max(
        map(state.noise_share, state.terms.loadings)
    ) * state.score()


def worth_reading(state: State, variances: Array) -> Array:
    """Return which straight terms, adding these variances to eta, are not negligible."""
    return variances > READING_PRICE * state.dispersion * len(state.terms.intercept)


def column_price(state: State) -> float:
    """Return the squared z-score that keeps a column in a term, as Schwarz has it."""
    return COLUMN_PRICE * log(max(state.objective.rows.n, 3))


def sparsity_budget(state: State) -> float:
    """Return the noise variances that all dropped columns may cost, beyond chance.

    Many columns that each matter a little, as in spectra, use it up, and so stay.
    """
    return SPARSITY_COST * state.objective.rows.n


def goal_for_sparsity(state: State) -> float:
    """Return the goal of the same terms on fewer columns."""
    return (1 + 3 * SPARSITY_COST) * state.score()


def prices_of_blend(state: State, held: Block, n_axes: int) -> tuple[float, float]:
    """Return the prices of a floor with so many axes, and of the terms. It wins a tie."""
    n_axes -= (
        state.objective.loss.of_classes and n_axes == len(state.terms.intercept) > 1
    )
    each, rows = _reading_price(state, held), state.objective.rows
    if len(rows.pools) >= rows.n_rows - 1:
        # Where columns outnumber rows, the floor's own ridge is a guess, so terms stay.
        return n_axes * each, -held.weights.sum()
    return n_axes * each, state.n_terms * each + 2 * PART_PRICE


def price_of_detail(state: State, held: Block, n_columns: int) -> float:
    """Return its price, with the luck of favouring some columns among many, on few rows."""
    luck = 4 * n_columns / state.objective.rows.n
    return PART_PRICE + _reading_price(state, held) + luck


def _reading_price(state: State, held: Block) -> float:
    """Return READING_PRICE of the held rows' deviance, in noise variances."""
    each = len(state.terms.intercept)
    if state.objective.loss.of_classes:  # Their noise variance is 1.
        return (
            READING_PRICE * held.weights.sum() * state.deviance / state.objective.rows.n
        )
    return READING_PRICE * held.weights.sum() * each


def rests_on_many(better: Array, worse: Array, held: Block, loss: Loss) -> bool:
    """Return whether one eta of the held rows beats another without its two best rows."""
    at = loss.derivatives(held.X + (better + worse) / 2, held.Y, held.weights)
    gains = np.sum(at.residual * (better - worse), axis=0)
    return bool(np.sort(gains)[:-2].sum() > 0)


def best_encoding(candidates: Sequence[Candidate], states: Sequence[State]) -> int:
    """Return the number of the encoding whose state scores best, after its price."""
    loss, scores = states[0].objective.loss, []
    for (_, keeps_isolated, cuts_tails), state in zip(candidates, states, strict=True):
        price = TAIL_PRICE * state.objective.rows.n * (cuts_tails + keeps_isolated)
        # Scores compare only under one scale of the loss.
        scores.append(state.on(state.objective._replace(loss=loss)).score(price))
    return int(np.argmin(scores))


def _worth(state: State, constant: State) -> float:
    """Return the share of the score that one more term must remove."""
    n_rows, dof = state.objective.rows.n, state.dof
    n = n_rows * len(state.terms.intercept)
    worth = min(LEAST_GAIN + LEAST_ROWS / n_rows, 0.01)
    if state.objective.settings.may_have_detail and not state.objective.settings.r:
        explained = constant.score() / state.score() - 1
        share = min(LEAST_GAIN_BESIDE_DETAIL, ROWS_BESIDE_DETAIL / n_rows)
        worth = max(worth, share * min(explained, 1))
    # The score is itself unsure, the more so the nearer the fit is to interpolation.
    return worth + min(dof / n, 1) ** 2 * sqrt(2 / max(n - dof, 1))


def _uneven_noise(larger: State) -> float:
    """Return the share of the score that the last term gains by facing more noise.

    The score takes all outputs to be equally noisy, but a search heads for the noisiest.
    """
    loadings = larger.terms.loadings[-1]
    excess = larger.noise_share(loadings) - 1
    n_targets = larger.objective.rows.n * len(loadings)
    return NOISE_GAIN * larger.prior.dof[-1].sum() * excess / n_targets
