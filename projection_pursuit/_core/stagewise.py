"""The fit: add one term at a time, for as long as it pays."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from math import exp, inf, isclose, sqrt
from typing import NamedTuple

import numpy as np

from .backfit import backfit, sharpen
from .discriminants import discriminant_terms
from .losses import EXACT
from .problem import Problem
from .rows import Rows
from .smoothers import Smoother
from .starts import starts
from .step import step
from .terms import Terms

#: The most terms that r="auto" takes.
MAX_TERMS = 24
#: To be worth reading, a term must remove this share of the score, and that of so many
#: rows besides.
LEAST_GAIN, LEAST_ROWS = 0.003, 3.5
#: Beyond this many rows, terms are sought only while the last sample gave a new one.
SEARCH_ROWS = 40_000
SCOUTING_STEPS, MAX_RESCALINGS = 2, 6
#: Terms grown on each encoding before the best is chosen.
RACE_TERMS = 2


class Stage(NamedTuple):
    """The model at one size, with the problem that it was last fitted to."""

    problem: Problem
    terms: Terms


def constant_terms(problem: Problem, smoother: Smoother | None = None) -> Terms:
    """Return the model without terms."""
    intercept, relevance = (
        problem.loss.start(problem.rows),
        np.ones(len(problem.rows.groups)),
    )
    smoother = smoother or problem.settings.smoother
    none = np.empty((0, smoother.size + len(intercept) + len(relevance)))
    return Terms(smoother, intercept, relevance, none, none, none, np.empty((0, 2)))


def begin(problem: Problem) -> list[Stage]:
    """Return the model without terms, and for many classes their first terms."""
    problem, terms = problem.adapted(problem.measured(constant_terms(problem)))
    path = [Stage(problem, terms)]
    settings = problem.settings
    if problem.loss.link == "softmax" and settings.opt_level == "high":
        seeds = list(
            islice(discriminant_terms(problem, terms), settings.r or MAX_TERMS)
        )
        if len(seeds) > 1:
            seeds[-1] = backfit(problem, problem.measured(seeds[-1]), SCOUTING_STEPS)
            path += [Stage(problem, terms) for terms in seeds]
    return path


def grow(path: list[Stage], limit: float = inf) -> list[Stage]:
    """Add terms until two searches in a row have failed to improve the score."""
    problem, terms = path[-1]
    failures, limit = 0, min(limit, problem.settings.r or MAX_TERMS)
    while failures < 2 and terms.n_terms < limit and problem.score(terms) > 100 * EXACT:
        larger = find_term(problem, terms, thorough=failures > 0 or not terms.n_terms)
        if larger is None:
            break
        goal = _score_to_beat(problem, terms)
        larger = backfit(problem, larger, goal=goal)
        if problem.score(larger) < goal:
            problem, terms = problem.adapted(sharpen(problem, larger))
            path, failures = [*path, Stage(problem, terms)], 0
        else:
            failures += 1
    return path


def _least_gain(problem: Problem, terms: Terms) -> float:
    """Return the share of the score that one more term must remove."""
    if problem.settings.literal:
        return 0.0
    n = problem.rows.n * len(terms.intercept)
    worth = min(LEAST_GAIN + LEAST_ROWS / problem.rows.n, 0.01)
    # The score is itself unsure, the more so the nearer the fit is to interpolation.
    return worth + min(terms.dof / n, 1) ** 2 * sqrt(2 / max(n - terms.dof, 1))


def _score_to_beat(problem: Problem, terms: Terms) -> float:
    """Return the score below which one more term is kept."""
    if terms.n_terms or problem.settings.literal:
        return exp(-_least_gain(problem, terms)) * problem.score(terms)
    if 2 * len(terms.relevance) >= problem.rows.n:
        return inf  # No score tells signal from noise here, so shrinkage alone decides.
    # The first term must also beat the luck of a search in pure noise.
    return exp(-6 / problem.rows.n) * problem.score(terms)


def find_term(problem: Problem, terms: Terms, *, thorough: bool) -> Terms | None:
    """Scout from several starts, and follow the best to its minimum."""
    settings, active = problem.settings, slice(terms.n_terms, terms.n_terms + 1)

    # On many rows, a small share of the loss is well beyond chance.
    whole, tolerance = (
        problem,
        settings.eps_stage * min(sqrt(500 / problem.rows.n), 1.0),
    )
    if problem.digest:
        problem = replace(problem, rows=problem.digest, digest=None)
        terms = problem.measured(terms)

    def descend(terms: Terms, max_iter: int) -> Terms:
        for _ in range(max_iter):
            terms, gain = step(problem, terms, active)
            if gain < tolerance:
                break
        return terms

    scouting = min(SCOUTING_STEPS, settings.stage_maxiter)
    scouts = [descend(s, scouting) for s in starts(problem, terms, thorough=thorough)]
    if not scouts:
        return None
    found = descend(min(scouts, key=problem.score), settings.stage_maxiter - scouting)
    return found if problem is whole else whole.measured(found)


def polish(path: list[Stage]) -> list[Stage]:
    """Backfit the last model of the path until it, and the loss's scale, settle."""
    problem, terms = path[-1]
    if not terms.n_terms:
        return path
    for _ in range(MAX_RESCALINGS):
        if terms.progress >= problem.settings.eps_backfit:
            polished = backfit(problem, terms, problem.settings.backfit_maxiter)
            if problem.score(polished) >= problem.score(terms):
                polished = terms._replace(history=polished.history, progress=0.0)
            terms = polished
        rescaled = Stage(*problem.adapted(terms))
        if isclose(
            rescaled.problem.score(rescaled.terms), problem.score(terms), rel_tol=0.03
        ):
            break
        problem, terms = rescaled
    return [*path[:-1], Stage(problem, terms)]


def prune(path: list[Stage]) -> list[Stage]:
    """Drop the weakest term for as long as the others can take over its work."""
    most_linear = len(path[0].terms.intercept)  # One logit alone cannot pay for itself.
    while len(path) > 1 + most_linear:
        problem, terms = path[-1]
        Z = terms.directions @ problem.rows.sample.X
        kept = np.arange(terms.n_terms) != terms.curves_at(Z)[0].var(axis=1).argmin()
        smaller = problem.measured(terms.take(kept))
        goal = problem.score(terms) * exp(_least_gain(problem, smaller))
        smaller = backfit(problem, smaller, goal=goal)
        if problem.score(smaller) >= goal:
            break
        path = [*path[:-2], Stage(problem, smaller)]
    return path


def race(
    problems: Sequence[Problem], prices: Sequence[float]
) -> tuple[int, list[Stage]]:
    """Grow a few terms on each encoding of the same rows, and go on with the best.

    Each encoding has a price, in noise variances.
    """
    paths = [grow(begin(problem), RACE_TERMS) for problem in problems]
    if len(paths) == 1:
        scores = [0.0]
    else:
        loss = paths[0][-1].problem.loss  # Scores compare only under one scale.
        judged = [
            (replace(problem, loss=loss), terms) for *_, (problem, terms) in paths
        ]
        scores = [
            problem.score(problem.measured(terms), price)
            for (problem, terms), price in zip(judged, prices, strict=True)
        ]
    winner = int(np.argmin(scores))
    path = paths[winner]
    if (
        len(path) > RACE_TERMS + 1
    ):  # Or the next term would get credit for settling these.
        path = polish(path)
    path = grow(path) if len(path) > RACE_TERMS else path
    settings = problems[0].settings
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
        terms = backfit(problem, terms)
        if search:
            terms = sharpen(problem, terms._replace(sharpen_below=inf))
        path = [*path[:-1], Stage(problem, terms)]
    else:
        path = begin(problem)
    return grow(path) if search else path
