"""The fit: add one term at a time, for as long as it pays."""

from itertools import islice
from math import exp, inf, isclose
from typing import NamedTuple

import numpy as np

from ..losses import EXACT
from ..search.discriminants import discriminant_terms
from ..search.new_term import SCOUTING_STEPS, find_term
from ..solver.backfit import backfit, sharpen
from ..solver.objective import Problem
from ..terms.smoothers import Smoother
from ..terms.terms import Terms
from .criterion import MAX_TERMS, least_gain, score_to_beat

#: Times that the last model is refitted because its errors changed the scale of the loss.
MAX_RESCALINGS = 6


class Stage(NamedTuple):
    """The model at one size, with the problem that it was last fitted to."""

    problem: Problem
    terms: Terms


def constant_terms(problem: Problem, smoother: Smoother | None = None) -> Terms:
    """Return the model without terms."""
    intercept = problem.loss.start(problem.rows)
    relevance = np.ones(len(problem.rows.groups))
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
        goal = score_to_beat(problem, terms, larger)
        larger = backfit(problem, larger, goal=goal)
        if problem.score(larger) < goal:
            problem, terms = problem.adapted(sharpen(problem, larger))
            path, failures = [*path, Stage(problem, terms)], 0
        else:
            failures += 1
    return path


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
    problem, terms = path[0]
    # No logit pays by itself, so the terms that a linear classifier needs all stay.
    fewest = len(terms.intercept) - 1 if problem.loss.link == "softmax" else 1
    while len(path) > 1 + fewest:
        problem, terms = path[-1]
        Z = terms.directions @ problem.rows.sample.X
        kept = np.arange(terms.n_terms) != terms.curves_at(Z)[0].var(axis=1).argmin()
        smaller = problem.measured(terms.take(kept))
        goal = problem.score(terms) * exp(least_gain(problem, smaller))
        smaller = backfit(problem, smaller, goal=goal)
        if problem.score(smaller) >= goal:
            break
        path = [*path[:-2], Stage(problem, smaller)]
    return path
