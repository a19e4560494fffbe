"""From raw blocks of rows to an encoding and a path of models."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..._model.encoding import Encoding
from ..._tables.reading import Categories
from ..columns.candidates import candidate_encodings, plain_encoding
from ..columns.scaling import with_margin
from ..columns.working import check_room, enter, prepared
from ..losses import Loss
from ..paths import enlarge, race
from ..rows.blocks import Block, Mapper, Rows, compact
from ..rows.subspace import Span
from ..solver.objective import Problem, Settings
from .outputs import narrowed, widened
from .stagewise import Stage, polish
from .transforms import learn_warps

#: Each sample of the rows is this many times larger than the one before.
GROWTH = 4
#: What an encoding pays for each warp, and for each row if it discards cells as faulty.
WARP_PRICE, FENCE_PRICE = 0.25, 0.04


class Trained(NamedTuple):
    """A path of models, in the columns that they were fitted in."""

    encoding: Encoding
    span: Span
    path: list[Stage]


def train(
    blocks: list[Block],
    categories: Categories,
    loss: Loss,
    settings: Settings,
    mapper: Mapper,
) -> Trained:
    """Search on a first sample of `blocks`, then go on with ever more of them.

    The blocks are encoded in place, so that memory holds one copy of the table.
    """
    n_rows = sum(len(block.weights) for block in blocks)
    plain = plain_encoding(blocks, np.array([len(c or ()) for c in categories]), mapper)
    check_room(n_rows, len(plain.source), len(blocks[0].Y))
    first, *later = _sample_sizes(blocks, len(plain.source), settings)
    encodings = list(candidate_encodings(plain, blocks, mapper))
    entries = [
        enter(encoding, blocks[:first], n_rows, mapper) for encoding in encodings
    ]
    samples = [_discounted(rows) if later else rows for _, rows in entries]
    searched = narrowed(loss, blocks[0], settings.r)
    winner, path = race(
        [Problem(rows, searched, settings) for rows in samples],
        [_price(e, samples[0].n) for e in encodings],
    )
    encoding, span = encodings[winner], entries[winner][0]
    del entries, samples
    if settings.opt_level == "high" and settings.smoothing is None:
        encoding, path = learn_warps(encoding, span, path, blocks)

    def store(i: int) -> None:
        blocks[i] = compact(prepared(encoding, span, blocks[i]))

    for done, size in pairwise([0, *later]):
        list(mapper(store, range(done, size)))
        rows = Rows(blocks[:size], span.groups, mapper)
        path = enlarge(path, _discounted(rows) if size < len(blocks) else rows)
    return Trained(with_margin(encoding), span, widened(polish(path), loss))


def _price(encoding: Encoding, n: float) -> float:
    """Return what an encoding must gain over the plain one, in noise variances."""
    warps = np.count_nonzero(encoding.width)
    fenced = np.isfinite(encoding.fence_low).any()
    return WARP_PRICE * warps + FENCE_PRICE * n * fenced


def _discounted(rows: Rows) -> Rows:
    """Scale a sample's weights to its effective size, for equal rows come all or none."""
    factor = rows.n / sum(block.weights @ block.weights for block in rows.blocks)
    blocks = [block._replace(weights=factor * block.weights) for block in rows.blocks]
    return Rows(blocks, rows.groups, rows.mapper)


def _sample_sizes(blocks: list[Block], n_columns: int, settings: Settings) -> list[int]:
    """Return the number of blocks in each sample, the last being all of them."""
    sizes, totals = {len(blocks)}, np.cumsum([len(block.weights) for block in blocks])
    n_rows = totals[-1] / GROWTH
    # Only full backfitting can correct directions that a sample gave.
    while settings.opt_level == "high" and n_rows > max(1000, 20 * n_columns):
        sizes.add(int(np.searchsorted(totals, n_rows)) + 1)
        n_rows /= GROWTH
    return sorted(sizes)
