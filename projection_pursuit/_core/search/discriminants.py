"""From a constant model of many classes to terms along its linear discriminants.

Each class needs a logit of its own. Finding those terms one by one is slow, and stops
short, since no single one of them pays until the others are there.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np

from ..solver.state import State

#: Added to the variance within classes, so that separable ones start at finite logits.
LEAST_WITHIN = 0.1
#: The first prior is this much tighter than a lone term's, for each column.
TIGHTNESS = 5.0


def discriminant_terms(state: State) -> Iterator[State]:
    """Add straight terms in turn, while their discriminants stand out from noise."""
    rows, n_classes = state.objective.rows, len(state.terms.intercept)
    values, vectors = rows.spectrum

    sums, sizes = state.objective.reduce(
        state.terms,
        lambda block, at: (block.X @ at.residual.T, at.curvature.sum(axis=1)),
    )
    # Or a class of one odd row would claim a discriminant, at huge logits.
    sizes = np.maximum(sizes, 4.0)
    ridged = values + len(values) / rows.n
    whiten, n_free = vectors / np.sqrt(ridged), np.sum(values / ridged)
    axes, roots, _ = np.linalg.svd(whiten.T @ sums / sizes**0.5, full_matrices=False)
    for j, root in enumerate(roots[: n_classes - 1]):
        if root**2 < max(n_free + n_classes - 1 - 2 * j, 1):
            return
        direction = whiten @ axes[:, j]
        direction /= np.sqrt(direction @ rows.covariance @ direction)
        means = direction @ sums / sizes
        within = max(1 - means**2 @ sizes / rows.n, 0) + LEAST_WITHIN
        slopes = (means - means.mean()) / within
        length = float(np.linalg.norm(slopes))
        terms = state.terms.moved(state.terms.intercept - means**2 / (2 * within))
        state = state._replace(terms=terms).appended(
            direction,
            slopes / length,
            partial(np.multiply, length),
            length**2 / (TIGHTNESS * n_free),
        )
        yield state
