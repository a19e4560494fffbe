"""From a prepared table to directions, in order and with fixed signs."""

from typing import NamedTuple

import numpy as np
from tqdm.auto import tqdm

from .._utils.arrays import Array, Mapper
from .indices import Index
from .sample import Sample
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
    found = signed(np.vstack(ends), sphering, search.index, sample)
    values = search.values(found, sample)
    alone = search.index.values(found, sample) if search.joint else values
    ranking = np.argsort(-alone, kind="stable")
    directions = sphering.to_columns(found[ranking])
    return Views(directions, values[ranking], ranking, max(n_iters), all(converged))


def signed(found: Array, sphering: Sphering, index: Index, sample: Sample) -> Array:
    """Make each direction's largest entry in the columns positive.

    A direction is left as it is if the index scores its opposite lower.
    """
    # Rounding settles ties, such as a column and its negative, for the first column.
    directions = sphering.to_columns(found).round(9)
    flip = directions[np.arange(len(found)), np.abs(directions).argmax(axis=1)] < 0
    if not index.even:
        values, opposites = index.values(found, sample), index.values(-found, sample)
        flip &= values - opposites <= 1e-9 * np.abs(values)
    return np.where(flip[:, None], -found, found)


def loadings(directions: Array, sphering: Sphering) -> Array:
    """Regress the standardised columns on their projections along `directions`."""
    roots = np.sqrt(sphering.variances)
    sphered = directions @ sphering.axes.T * roots
    return np.linalg.pinv(sphered).T * roots @ sphering.axes
