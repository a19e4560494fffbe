"""From raw blocks of rows to a fitted encoding and model."""

from typing import NamedTuple

import numpy as np

from ._core.freeze import Frozen, freeze
from ._core.losses import Loss
from ._core.problem import Problem, Settings
from ._core.rows import Block, Mapper, Rows
from ._core.span import Span, find_span
from ._core.stagewise import enlarge, polish, race
from ._core.terms import Sweep
from ._encoding import Encoding, candidate_encodings

#: Each sample of the rows is this many times larger than the one before.
GROWTH = 4
#: Beyond this many rows, terms are sought only while the last sample gave a new one.
SEARCH_ROWS = 40_000


class Trained(NamedTuple):
    """The outcome of a fit."""

    encoding: Encoding
    stages: list[Frozen]  # at 1, 2, ... terms
    history: tuple[Sweep, ...]
    dof: float
    progress: float


def train(
    blocks: list[Block], loss: Loss, settings: Settings, mapper: Mapper
) -> Trained:
    """Search on a first sample of `blocks`, then go on with ever more of them.

    The blocks are encoded in place, so that memory holds one copy of the table.
    """
    first, *later = _sample_sizes(blocks, settings)
    n_rows = sum(len(block.weights) for block in blocks)

    def enter(encoding: Encoding) -> tuple[Encoding, Span, Problem]:
        sample = [b._replace(X=encoding.encode(b.X)) for b in blocks[:first]]
        span = find_span(sample, np.isfinite(encoding.scale), n_rows)
        sample = [b._replace(X=span.restrict(b.X)) for b in sample]
        return (
            encoding,
            span,
            Problem(Rows(sample, span.groups, mapper), loss, settings),
        )

    entries = [enter(encoding) for encoding in candidate_encodings(blocks)]
    winner, path = race([problem for *_, problem in entries])
    encoding, span, problem = entries[winner]

    blocks[:first], done, growing = problem.rows.blocks, first, True
    for size in later:
        for i in range(done, size):
            blocks[i] = blocks[i]._replace(
                X=span.restrict(encoding.encode(blocks[i].X))
            )
        rows, before = Rows(blocks[:size], span.groups, mapper), len(path)
        search = growing or before == 1 or rows.n_rows <= SEARCH_ROWS
        path = enlarge(path, rows, search=search)
        done, growing = size, len(path) > before
    path = polish(path)

    stages = [freeze(terms, p.rows, span, terms.n_terms) for p, terms in path[1:]]
    problem, terms = path[-1]
    for n_terms in range(len(path), (settings.r or 1) + 1):
        stages.append(freeze(terms, problem.rows, span, n_terms))
    history = terms.history or (Sweep(0, n_rows, problem.score(terms)),)
    return Trained(encoding, stages, history, terms.dof, terms.progress)


def _sample_sizes(blocks: list[Block], settings: Settings) -> list[int]:
    """Return the number of blocks in each sample, the last being all of them."""
    sizes = [len(blocks)]
    n_columns, block_rows = blocks[0].X.shape
    least = max(2, 20 * n_columns / block_rows)
    # Only full backfitting can correct directions that a sample gave.
    while settings.opt_level == "high" and -(-sizes[0] // GROWTH) >= least:
        sizes.insert(0, -(-sizes[0] // GROWTH))
    return sizes
