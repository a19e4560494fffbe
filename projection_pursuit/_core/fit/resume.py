"""Fit a finished model again, to other weights of its rows."""

from dataclasses import replace

import numpy as np

from ..._model.predictor import Model
from ..._utils.arrays import Array
from ..rows.blocks import Rows
from ..rows.subspace import Span
from ..search.starts import append_term
from ..solver.backfit import backfit, sweep
from ..solver.objective import Problem
from ..terms.terms import Terms, regrid
from .stagewise import constant_terms

MAX_SWEEPS = 6
#: Refits shrink directions by this share of what the fit did. Shrinkage helps to predict,
#: but it would pull every refit the same way, and so hide how far a weight could be.
SHRINKAGE = 0.1


def thaw(model: Model, problem: Problem, span: Span) -> tuple[Problem, Terms]:
    """Turn the terms of `model` that are not flat into working ones, and relearn priors."""
    smoother = problem.settings.smoother
    while smoother.n_segments < model.pieces.shape[1] and (finer := smoother.finer()):
        smoother = finer
    terms = constant_terms(problem, smoother)._replace(intercept=model.intercept)
    for j in np.flatnonzero(model.loadings.any(axis=1)).tolist():
        direction = span.contract(model.directions[j])
        deviation = np.sqrt(direction @ problem.rows.covariance @ direction) or 1.0
        size = np.linalg.norm(model.loadings[j]) * np.sign(model.loadings[j].sum() or 1)

        def curve(
            z: Array, j: int = j, deviation: float = deviation, size: float = size
        ) -> Array:
            return (
                size * model.curves(np.tile(z * deviation, (len(model.grids), 1)))[0][j]
            )

        loadings = model.loadings[j] / size
        terms = append_term(
            problem, terms, direction / deviation, loadings, curve, size**2
        )
    problem, terms = problem.adapted(problem.measured(terms))
    return problem, backfit(problem, terms) if terms.n_terms else terms


def refit(problem: Problem, terms: Terms, rows: Rows, thinning: float) -> Terms:
    """Sweep on other rows until a sweep gains less than a few degrees of freedom would.

    Each of the rows stands for `thinning` rows of the table, and its weight says so.
    """
    problem = replace(problem, rows=rows)
    terms = regrid(
        terms._replace(precision=terms.precision.copy()), rows, terms.smoother
    )
    terms.precision[:, -len(terms.relevance) :] *= SHRINKAGE
    for _ in range(MAX_SWEEPS):
        # Repeated rows would pass for evidence, so the priors are not learnt again.
        moved, gain = sweep(problem, terms)
        terms = terms._replace(
            intercept=moved.intercept, params=moved.params, damping=moved.damping
        )
        if gain * rows.n * len(terms.intercept) < 0.1 * terms.dof * thinning:
            break
    return terms
