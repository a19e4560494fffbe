"""From the solver's last state to the normal (Laplace) approximation of the posterior."""

import numpy as np

from ..._utils.arrays import Array
from ..solver.gauss_newton import inverse_root
from ..solver.state import State

#: With more parameters than this, so many random mixtures of the modes stand for all.
#: Deviations are then right to about 5%.
MAX_MODES = 200
#: Terms are taken in independent batches of up to this many parameters, which cost more
#: when several outputs share them.
MAX_BATCH, MAX_SHARED_BATCH = 1500, 300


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
    batches = layout.batches(MAX_SHARED_BATCH if n_outputs > 1 else MAX_BATCH)
    parts, rng = list(map(layout.unknowns, batches)), np.random.default_rng(0)
    size = n_outputs + int(layout.free.sum())
    intercept = np.zeros((n_outputs, min(size, MAX_MODES)))
    params = np.zeros((*terms.params.shape, min(size, MAX_MODES)))
    for gram, (active, free, _) in zip(
        objective.grams(terms, parts), parts, strict=True
    ):
        modes = inverse_root(gram, dispersion * state.prior.precision[active][free])
        if size > MAX_MODES or len(parts) > 1:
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
