"""From the solver's last state to the normal (Laplace) approximation of the posterior."""

from collections.abc import Iterator

import numpy as np

from ..._utils.arrays import Array
from ..solver.gauss_newton import inverse_root
from ..solver.state import State
from ..terms.layout import Unknowns

#: With more parameters than this, so many random mixtures of the modes stand for all.
#: Deviations are then right to about 5%.
MAX_MODES = 200
#: Terms are taken in independent batches of up to this many parameters, which cost more
#: when several outputs share them.
MAX_BATCH, MAX_SHARED_BATCH = 1500, 300


def inverse_roots(state: State) -> Iterator[tuple[Unknowns, Array]]:
    """Yield batches of unknowns, each with a root of its covariance over the dispersion."""
    layout, dispersion = state.terms.layout, state.noise()
    batches = layout.batches(MAX_SHARED_BATCH if layout.n_outputs > 1 else MAX_BATCH)
    parts = list(map(layout.unknowns, batches))
    for part, gram in zip(
        parts, state.objective.grams(state.terms, parts), strict=True
    ):
        yield (
            part,
            inverse_root(
                gram, dispersion * state.prior.precision[part.active][part.free]
            ),
        )


def posterior_modes(state: State) -> tuple[Array, Array]:
    """Return the modes of the intercept (outputs, modes) and `params` (..., modes).

    Each direction's modes keep the variance of its projection, and flat terms have none.
    """
    objective, terms, layout = state.objective, state.terms, state.terms.layout
    n_outputs, dispersion = layout.n_outputs, state.noise()
    if not terms.n_terms:
        (curvature,) = objective.reduce(
            terms, lambda _, at: (at.curvature.sum(axis=1),)
        )
        modes = np.diag(np.sqrt(dispersion / curvature))
        return modes, np.empty((*terms.params.shape, n_outputs))
    rng = np.random.default_rng(0)
    size = n_outputs + int(layout.free.sum())
    intercept = np.zeros((n_outputs, min(size, MAX_MODES)))
    params = np.zeros((*terms.params.shape, min(size, MAX_MODES)))
    for (active, free, _), modes in inverse_roots(state):
        if size > MAX_MODES or len(modes) < size:
            count = intercept.shape[1]
            mixing = rng.choice([-1, 1], (len(modes), count)) / count**0.5
            if active.start:  # The intercept's own uncertainty counts once.
                mixing[:n_outputs] = 0.0
            modes = modes @ mixing
        modes = modes * np.sqrt(dispersion * objective.loss.inefficiency)
        intercept += modes[:n_outputs]
        params[active][free] = modes[n_outputs:]
    turns = params[:, layout.first_weight :]
    tangents = terms.directions @ objective.rows.covariance
    turns -= terms.directions[:, :, None] * (tangents[:, None] @ turns)
    return intercept, params
