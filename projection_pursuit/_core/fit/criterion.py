"""When a term is worth having."""

from math import exp, inf, sqrt

import numpy as np

from ..losses import Derivatives
from ..rows.blocks import Block, Sums
from ..solver.objective import Problem
from ..terms.terms import Terms

#: The most terms that r="auto" takes.
MAX_TERMS = 24
#: To be worth reading, a term must remove this share of the score and that of so many
#: rows besides, or else 1%.
LEAST_GAIN, LEAST_ROWS = 0.003, 3.5
#: The noise variances that a term fitted to noise removes, for each degree of freedom.
NOISE_GAIN = 4.0


def least_gain(problem: Problem, terms: Terms) -> float:
    """Return the share of the score that one more term must remove."""
    if problem.settings.literal:
        return 0.0
    n = problem.rows.n * len(terms.intercept)
    worth = min(LEAST_GAIN + LEAST_ROWS / problem.rows.n, 0.01)
    # The score is itself unsure, the more so the nearer the fit is to interpolation.
    return worth + min(terms.dof / n, 1) ** 2 * sqrt(2 / max(n - terms.dof, 1))


def _uneven_noise(problem: Problem, larger: Terms) -> float:
    """Return the share of the score that the last term gains by facing more noise.

    The score takes all outputs to be equally noisy, but a search heads for the noisiest.
    """
    loadings = larger.loadings[-1]
    if len(loadings) == 1 or problem.loss.link == "softmax":
        return 0.0

    def measure(block: Block, at: Derivatives) -> Sums:
        return np.sum((loadings @ at.residual) ** 2), np.mean(
            at.residual**2, axis=0
        ).sum()

    faced, mean = problem.reduce(larger, measure)
    excess = max(faced / (mean + 1e-300) - 1, 0)
    return (
        NOISE_GAIN
        * larger.freedom[-1].sum()
        * excess
        / (problem.rows.n * len(loadings))
    )


def score_to_beat(problem: Problem, terms: Terms, larger: Terms) -> float:
    """Return the score below which `larger`, with one more term, is kept."""
    if problem.settings.literal:
        return problem.score(terms)
    if terms.n_terms:
        gain = least_gain(problem, terms) + _uneven_noise(problem, larger)
        return exp(-gain) * problem.score(terms)
    if 2 * len(terms.relevance) >= problem.rows.n:
        return inf  # No score tells signal from noise here, so shrinkage alone decides.
    # The first term must also beat the luck of a search in pure noise.
    return exp(-6 / problem.rows.n) * problem.score(terms)
