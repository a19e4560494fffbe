"""Which input columns matter to the main terms beyond chance."""

import numpy as np
from scipy.special import chdtrc

from .._model.fitted import Fitted
from .._utils.arrays import Array
from .units import centred, centred_std

#: The chance that any column without an effect is marked.
LEVEL = 0.05


def beyond_chance(fitted: Fitted) -> Array:
    """Mark the input columns with a clear weight in a clear term, or a clear net slope.

    These are Wald tests. The fit kept the best of all weights, so each test pays for all
    of them (Bonferroni).
    """
    main, encoding = fitted.model.main, fitted.encoding
    n_columns = max(np.sum(np.isfinite(encoding.scale)), 1)
    level = LEVEL / n_columns / max(int(np.sum(fitted.term_importances > 0)), 1)
    # A curve has variance 1, so its loading is measured about as well as the intercept.
    errors = np.hypot.reduce(main.modes.intercept, axis=1)
    statistics = np.sum(_scores(main.loadings, errors) ** 2, axis=1)
    # Keeping the best of the columns gains from noise too, though they left no parameter.
    kept = np.count_nonzero(main.directions, axis=1).clip(1, n_columns)
    selection = np.minimum(2 * kept * np.log(n_columns / kept), n_columns - kept)
    real = chdtrc(np.maximum(fitted.term_dof, 1) + selection, statistics) < level
    scores = _scores(centred(encoding, main.directions), centred_std(fitted))[real]
    clear = (chdtrc(1, scores**2) < level).any(axis=0)
    if real.sum() > 1:
        clear |= chdtrc(1, _net_scores(fitted, real) ** 2).min(axis=0) < level / len(
            errors
        )
    return np.bincount(encoding.source, clear) > 0


def _scores(values: Array, errors: Array) -> Array:
    return np.abs(values) / np.maximum(errors, 1e-9 * np.abs(values) + 1e-300)


def _net_scores(fitted: Fitted, terms: Array) -> Array:
    """Test each column's mean slope (outputs, columns), summed over some `terms`.

    Terms that are much alike can trade weights, so that only this sum is clear.
    """
    main, posterior = fitted.model.main, fitted.model.main.modes
    Z = main.grids[:, :1] + main.grids[:, 1:] * np.array([0.3, 0.7])
    runs = np.where(terms, Z[:, 1] - Z[:, 0], np.inf)[:, None]
    slopes = np.diff(main.along(Z)) / runs
    bends = np.diff(main.curve_modes(Z), axis=1)[:, 0] / runs
    directions = centred(fitted.encoding, main.directions)
    turns = centred(fitted.encoding, posterior.directions.mT)
    scores = []
    for loadings, changes in zip(
        main.loadings.T, posterior.loadings.swapaxes(0, 1), strict=True
    ):
        gains = loadings * slopes[:, 0]
        modes = np.tensordot(gains, turns, 1)
        modes += (loadings[:, None] * bends + slopes * changes).T @ directions
        scores.append(_scores(gains @ directions, np.hypot.reduce(modes)))
    return np.array(scores)
