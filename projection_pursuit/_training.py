"""From raw blocks of rows to a fitted encoding and model."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from ._core.arrays import Array
from ._core.calibration import calibrate
from ._core.freeze import Frozen
from ._core.intervals import learn_errors
from ._core.laplace import posterior_modes
from ._core.losses import Loss, Softmax
from ._core.problem import Problem, Settings
from ._core.rows import Block, Mapper, Rows, join
from ._core.span import Span, find_span
from ._core.stagewise import Stage, constant_terms, enlarge, polish, race
from ._core.terms import Sweep
from ._fitted import Fitted
from ._tables.candidates import candidate_encodings
from ._tables.encoding import LEVEL, Encoding
from ._tables.reading import Categories

#: Each sample of the rows is this many times larger than the one before.
GROWTH = 4
#: Beyond this many rows, terms are sought only while the last sample gave a new one.
SEARCH_ROWS = 40_000
#: Rows whose errors shape the prediction intervals, in blocks.
ERROR_BLOCKS = 4


class Trained(NamedTuple):
    """A path of models, in the columns that they were fitted in."""

    encoding: Encoding
    span: Span
    path: list[Stage]

    def prepare(self) -> Callable[[Block], Block]:
        """Return the function that takes a raw block to those columns."""
        return partial(_prepared, self.encoding, self.span)


def _prepared(encoding: Encoding, span: Span, block: Block) -> Block:
    return block._replace(X=span.restrict(encoding.encode(block.X)))


def enter(
    encoding: Encoding, blocks: Sequence[Block], n_rows: int, mapper: Mapper
) -> tuple[Span, Rows]:
    """Encode raw blocks, of a table of `n_rows`, in the columns that a fit works in."""
    encoded = [b._replace(X=encoding.encode(b.X)) for b in blocks]
    span = find_span(encoded, *_priors(encoding), n_rows)
    return span, Rows(
        [b._replace(X=span.restrict(b.X)) for b in encoded], span.groups, mapper
    )


def _priors(encoding: Encoding) -> tuple[Array, Array]:
    """Return the prior size of each encoded column's weight, and its shrinkage group.

    A column's levels share a group, and their effects have the same prior, however rare.
    """
    is_level, varying = encoding.kind == LEVEL, np.isfinite(encoding.scale)
    deviation = np.where(is_level & varying, encoding.scale, 0.0)
    whole = np.sqrt(np.bincount(encoding.source, deviation**2))[encoding.source]
    sizes = np.where(is_level, deviation / (whole + 1e-300), varying)
    return sizes, np.where(is_level, -1 - encoding.source, np.arange(len(sizes)))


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
    n_categories = np.array([len(levels or ()) for levels in categories])
    encodings = list(candidate_encodings(blocks, n_categories))
    first, *later = _sample_sizes(blocks, len(encodings[0].source), settings)
    entries = [
        enter(encoding, blocks[:first], n_rows, mapper) for encoding in encodings
    ]
    samples = [_discounted(rows) if later else rows for _, rows in entries]
    winner, path = race([Problem(rows, loss, settings) for rows in samples])
    encoding, (span, rows) = encodings[winner], entries[winner]

    blocks[:first], done, growing = rows.blocks, first, True
    for size in later:
        for i in range(done, size):
            blocks[i] = _prepared(encoding, span, blocks[i])
        rows, before = Rows(blocks[:size], span.groups, mapper), len(path)
        search = growing or before == 1 or rows.n_rows <= SEARCH_ROWS
        path = enlarge(path, _discounted(rows) if size < len(blocks) else rows, search=search)
        done, growing = size, len(path) > before
    return Trained(encoding, span, polish(path))


def _discounted(rows: Rows) -> Rows:
    """Scale a sample's weights to its effective size, for equal rows come all or none."""
    factor = rows.n / sum(block.weights @ block.weights for block in rows.blocks)
    blocks = [block._replace(weights=factor * block.weights) for block in rows.blocks]
    return Rows(blocks, rows.groups, rows.mapper)


def _sample_sizes(blocks: list[Block], n_columns: int, settings: Settings) -> list[int]:
    """Return the number of blocks in each sample, the last being all of them."""
    sizes, totals = [len(blocks)], np.cumsum([len(block.weights) for block in blocks])
    n_rows = totals[-1] / GROWTH
    # Only full backfitting can correct directions that a sample gave.
    while settings.opt_level == "high" and n_rows > max(1000, 20 * n_columns):
        sizes.insert(0, int(np.searchsorted(totals, n_rows)) + 1)
        n_rows /= GROWTH
    return sizes


def finish(
    trained: Trained,
    categories: Categories,
    sample: Sequence[Block],
    *,
    single_output: bool,
) -> Fitted:
    """Freeze the path, and measure the last model. `sample` is the first raw blocks."""
    encoding, span, path = trained
    problem, terms = path[-1]
    sizes = range(len(path), (problem.settings.r or 1) + 1)
    frozen = [Frozen(t, p.rows, span, t.n_terms) for p, t in path[1:]]
    frozen += [Frozen(terms, problem.rows, span, size) for size in sizes]
    stages, last = [stage.model() for stage in frozen], frozen[-1]
    posterior = last.posterior(*posterior_modes(problem, terms))

    X, Y, weights = join(sample)
    rows, errors = Block(encoding.encode(X), Y, weights), None
    if problem.loss.has_intervals:
        eta, std = stages[-1].eta(rows.X), posterior.eta_std(stages[-1], rows.X)
        noise = np.sqrt(problem.dispersion(terms)) * problem.loss.inefficiency
        dof_share = min(terms.searched_dof / (problem.rows.n * len(eta)), 1.0)
        errors = learn_errors(eta, std, Y, weights, noise, dof_share)
    elif isinstance(problem.loss, Softmax) and problem.settings.smoothing is None and terms.n_terms:
        evidence = problem.loss, rows, problem.rows.n, terms.searched_dof / terms.dof
        stages[-1], posterior = calibrate(stages[-1], posterior, *evidence)
    constant = problem.measured(constant_terms(problem)).deviance
    return Fitted(
        categories=categories,
        encoding=encoding,
        stages=tuple(stages),
        link=problem.loss.link,
        single_output=single_output,
        posterior=posterior,
        errors=errors,
        term_importances=_shares(last.term_variances()),
        term_dof=last.term_dof(),
        feature_importances=_shares(encoding.variances(last.gradients()).sum(axis=0)),
        n_rows=problem.rows.n_rows,
        explained=float(1 - terms.deviance / constant) if constant > 0 else 0.0,
        history=terms.history or (Sweep(0, problem.rows.n_rows, problem.score(terms)),),
    )


def _shares(amounts: Array) -> Array:
    return amounts / (amounts.sum() or 1.0)
