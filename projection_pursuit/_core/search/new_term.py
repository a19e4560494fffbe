"""The search for one new term."""

from dataclasses import replace
from math import sqrt

from ..solver.gauss_newton import step
from ..solver.objective import Problem
from ..terms.terms import Terms
from .starts import starts

#: Steps from each start before the best is chosen.
SCOUTING_STEPS = 2


def find_term(whole: Problem, terms: Terms, *, thorough: bool) -> Terms | None:
    """Scout from several starts, and follow the best to its minimum."""
    problem, settings = whole, whole.settings
    if whole.digest:
        problem = replace(whole, rows=whole.digest, digest=None)
        terms = problem.measured(terms)
    # On many rows, a small share of the loss is well beyond chance.
    tolerance = settings.eps_stage * min(sqrt(500 / problem.rows.n), 1.0)
    active = slice(terms.n_terms, terms.n_terms + 1)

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
    return whole.measured(found) if whole.digest else found
