"""From a prepared table to directions, in order and with fixed signs."""

from typing import NamedTuple

import numpy as np
from tqdm.auto import tqdm

from .._utils.arrays import Array, Mapper
from .search import Search
from .sphering import Sphering
from .table import Sphered


class Views(NamedTuple):
    """Unit `directions` in the standardised columns, highest of their `values` first."""

    directions: Array
    values: Array
    ranking: Array  # each one's turn in the search
    n_iter: int
    converged: bool


def find_views(
    table: Sphered,
    search: Search,
    rng: np.random.RandomState,
    mapper: Mapper = map,
    verbose: bool = False,
) -> Views:
    """Run the search."""
    sample, sphering = table.sample, table.sphering
    bar = tqdm(
        search.pursue(sample, sphering, rng, mapper),
        desc="Fitting",
        total=search.n_components + search.joint,
        unit=" searches",
        disable=not verbose,
    )
    maxima = list(bar)[-1:] if search.joint else list(bar)
    ends, n_iters, converged = zip(*maxima, strict=True)
    found = np.vstack(ends)
    # Make each direction's largest entry in the columns positive. Rounding settles ties,
    # such as a column and its negative, for the first column.
    weights = sphering.to_columns(found).round(9)
    flip = weights[np.arange(len(found)), np.abs(weights).argmax(axis=1)] < 0
    if not search.index.even:  # Unless the index scores the opposite lower.
        kept, flipped = (search.index.values(f, sample) for f in (found, -found))
        flip &= kept - flipped <= 1e-9 * np.abs(kept)
    found[flip] *= -1
    values = search.values(found, sample)
    alone = search.index.values(found, sample) if search.joint else values
    ranking = np.argsort(-alone, kind="stable")
    directions = sphering.to_columns(found[ranking])
    return Views(directions, values[ranking], ranking, max(n_iters), all(converged))


def loadings(directions: Array, sphering: Sphering) -> Array:
    """Regress the standardised columns on their projections along `directions`."""
    roots = np.sqrt(sphering.variances)
    sphered = directions @ sphering.axes.T * roots
    return np.linalg.pinv(sphered).T * roots @ sphering.axes
