"""Backfitting: revisit the terms until they settle."""

from dataclasses import replace
from math import inf, sqrt

from ..terms.smoothers import Smoother
from ..terms.terms import Sweep, Terms, regrid
from .gauss_newton import step
from .lbfgs import glide
from .objective import Problem

#: Sweeps after each change of the model. Only the last model is swept until it settles.
QUICK_SWEEPS = 4
#: Parameters in one step. More converge in fewer steps, but cost their square for each
#: row, so between these limits that product is held to JOINT_WORK.
LEAST_JOINT, MOST_JOINT, JOINT_WORK = 150, 400, 6e7
#: Parameters in each group, when the terms are too many for one step.
GROUP_SIZE = 60
#: A curve that uses this share of its basis is held back by the number of knots.
SATURATED = 0.75
#: The sweeps still to come are trusted to gain this many times what the last one did.
HOPE = 3.0
#: Sweeps without a better score, after which the penalties are only wandering.
PATIENCE = 6


def backfit(
    problem: Problem,
    terms: Terms,
    max_sweeps: int = QUICK_SWEEPS,
    smoother: Smoother | None = None,
    goal: float = inf,
) -> Terms:
    """Sweep over the terms up to `max_sweeps` times, and return the best state met.

    Sweeps end early if they are too slow to bring the score down to `goal`.
    """
    smoother, history = smoother or terms.smoother, terms.history
    best, best_score, score, progress = terms, inf, problem.score(terms), inf
    n_rows, best_count = problem.rows.n_rows, 0
    record = history[-1].best_score if history and history[-1].n_rows == n_rows else inf
    for count in range(max_sweeps):
        if count % QUICK_SWEEPS == 0:
            terms = regrid(terms, problem.rows, smoother)
        terms, gain = sweep(problem, terms)
        last, score = score, problem.score(terms)
        progress = max(gain, abs(1 - score / last) / 3)
        if score < best_score:
            best, best_score, best_count = terms, score, count
        record = min(record, score)
        history += (Sweep(terms.n_terms, n_rows, record),)
        problem.settings.report(history[-1])
        hopeless = score * (1 - HOPE * progress) > goal
        if count - best_count >= PATIENCE:
            progress = 0.0
            break
        if hopeless or progress < problem.settings.eps_backfit:
            break
    return best._replace(history=history, progress=progress)


def sharpen(problem: Problem, terms: Terms) -> Terms:
    """Give the curves more knots for as long as one of them needs them."""
    if problem.settings.literal:  # Knots must pay for their freedom, even so.
        problem = replace(problem, settings=replace(problem.settings, r=None))
    # On many rows, a small share of the score is well beyond chance.
    least_gain = min(0.002 + 60 / problem.rows.n, 0.02)
    while finer := terms.smoother.finer():
        if problem.score(terms) >= terms.sharpen_below:
            break
        size = terms.smoother.size
        if terms.freedom[:, :size].sum(axis=1).max() < SATURATED * size:
            break
        goal = (1 - least_gain) * problem.score(terms)
        sharper = backfit(problem, terms, smoother=finer, goal=goal)
        if problem.score(sharper) > goal:
            return terms._replace(sharpen_below=problem.score(terms) / 2)
        terms = sharper
    return terms


def sweep(problem: Problem, terms: Terms) -> tuple[Terms, float]:
    """Step once on each term that the optimisation level frees, many at a time."""
    level = problem.settings.opt_level
    if level == "low":
        return step(problem, terms, slice(terms.n_terms - 1, terms.n_terms))
    n_rows = (problem.digest or problem.rows).n_rows
    joint_size = max(LEAST_JOINT, sqrt(JOINT_WORK / n_rows))
    joint_size = min(MOST_JOINT, joint_size * (problem.rows.n_rows / n_rows) ** (1 / 3))
    if len(terms.groups(int(joint_size))) > 1:
        return glide(problem, terms, terms.groups(GROUP_SIZE), turn=level == "high")
    return step(problem, terms, slice(0, terms.n_terms), turn=level == "high")
