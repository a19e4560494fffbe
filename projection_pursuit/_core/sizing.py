"""When a term is worth having."""

from math import exp, inf, sqrt

from .problem import Problem
from .terms import Terms

#: The most terms that r="auto" takes.
MAX_TERMS = 24
#: To be worth reading, a term must remove this share of the score and that of so many
#: rows besides, or else 1%.
LEAST_GAIN, LEAST_ROWS = 0.003, 3.5


def least_gain(problem: Problem, terms: Terms) -> float:
    """Return the share of the score that one more term must remove."""
    if problem.settings.literal:
        return 0.0
    n = problem.rows.n * len(terms.intercept)
    worth = min(LEAST_GAIN + LEAST_ROWS / problem.rows.n, 0.01)
    # The score is itself unsure, the more so the nearer the fit is to interpolation.
    return worth + min(terms.dof / n, 1) ** 2 * sqrt(2 / max(n - terms.dof, 1))


def score_to_beat(problem: Problem, terms: Terms) -> float:
    """Return the score below which one more term is kept."""
    if terms.n_terms or problem.settings.literal:
        return exp(-least_gain(problem, terms)) * problem.score(terms)
    if 2 * len(terms.relevance) >= problem.rows.n:
        return inf  # No score tells signal from noise here, so shrinkage alone decides.
    # The first term must also beat the luck of a search in pure noise.
    return exp(-6 / problem.rows.n) * problem.score(terms)
