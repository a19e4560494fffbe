"""How unlike the training rows each row is."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._core.rows.blocks import in_blocks
from .._utils.arrays import Array
from .._wrappers import unwrap


def novelty(estimator: Any, X: ArrayLike) -> Array:
    """Score how unlike the training rows each row is. Above 1, distrust its prediction.

    About 1% of rows like the training rows score above 1. So does a row with a far value,
    an unusual combination of ordinary values, or a missing value or a new level in a
    column that had none. All columns count, whether the model uses them or not.

    Parameters
    ----------
    estimator : estimator
        A fitted regressor or classifier of this package, or a `Pipeline`, fitted search
        or `TransformedTargetRegressor` that holds one. Rows are judged as they reach the
        model, so after any imputer.
    X : array-like or data frame of shape (n_samples, n_features)
        The rows.

    Returns
    -------
    ndarray of shape (n_samples,)
        The scores, from 0 up.

    Examples
    --------
    >>> import numpy as np
    >>> from projection_pursuit import ProjectionPursuitRegressor
    >>> from projection_pursuit.inspection import novelty
    >>> X = np.random.default_rng(0).multivariate_normal([0, 0], [[1, 0.9], [0.9, 1]], 300)
    >>> model = ProjectionPursuitRegressor(r=1, random_state=0).fit(X, X[:, 0])
    >>> novelty(model, [[1.5, 1.5], [1.5, -1.5], [9, 9], [0, np.nan]]) > 1
    array([False,  True,  True,  True])
    """
    inner = unwrap(estimator)
    ours = inner.supervised("novelty")
    known, encoding = ours._fitted.novelty, ours._fitted.encoding
    if known is None:
        raise ValueError(
            "novelty needs statistics of the training rows, which a model stored in JSON "
            "format 1 lacks. Refit the model."
        )
    table = ours._numbers(inner.prepare(X))
    return np.concatenate([known.of(encoding, raw) for raw in in_blocks(table)])
