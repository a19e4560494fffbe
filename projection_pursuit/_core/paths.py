"""Choose between paths on several encodings, and carry a path over to more rows."""

from collections.abc import Sequence
from dataclasses import replace
from math import inf

import numpy as np

from .fit.stagewise import Stage, begin, grow, polish, prune
from .rows.blocks import Rows
from .solver.backfit import backfit, sharpen
from .solver.objective import Problem

#: Terms grown on each encoding before the best is chosen.
RACE_TERMS = 2
#: Beyond this many rows, terms are sought only while the last sample gave a new one.
SEARCH_ROWS = 40_000


def race(
    problems: Sequence[Problem], prices: Sequence[float]
) -> tuple[int, list[Stage]]:
    """Grow a few terms on each encoding of the same rows, and go on with the best.

    Each encoding has a price, in noise variances.
    """
    paths = [grow(begin(problem), RACE_TERMS) for problem in problems]
    loss, settings = paths[0][-1].problem.loss, problems[0].settings

    def score(path: list[Stage], price: float) -> float:
        # Scores compare only under one scale.
        problem = replace(path[-1].problem, loss=loss)
        return problem.score(problem.measured(path[-1].terms), price)

    winner = int(np.argmin(list(map(score, paths, prices)))) if paths[1:] else 0
    path = paths[winner]
    if len(path) > RACE_TERMS + 1:
        path = polish(path)  # Or the next term would get credit for settling these.
    if len(path) > RACE_TERMS:
        path = grow(path)
    if settings.opt_level == "high" and len(path) - 1 != settings.r:
        path = prune(path)
    return winner, path


def enlarge(path: list[Stage], rows: Rows) -> list[Stage]:
    """Carry the path over to more rows, where more terms and knots may pay."""
    problem, terms = path[-1]
    growing = len(path) == 1 or path[-2].problem.rows is problem.rows
    search = growing or rows.n_rows <= SEARCH_ROWS
    growth, problem = rows.n / problem.rows.n, problem.on(rows, terms)
    terms = terms._replace(
        deviance=growth * terms.deviance, surplus=growth * terms.surplus
    )
    if terms.n_terms:
        problem, terms = problem.adapted(terms)
        terms = sharpen(problem, backfit(problem, terms)._replace(sharpen_below=inf))
        path = [*path[:-1], Stage(problem, terms)]
    else:
        path = begin(problem)
    return grow(path) if search else path
