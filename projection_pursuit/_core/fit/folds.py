"""From growing samples to what models predict for rows that they were fitted without."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from typing import NamedTuple

import numpy as np
from scipy.sparse import eye_array

from ..._utils.arrays import Array
from ..finalize.freeze import Frozen, with_margins
from ..rows.blocks import LARGE_BLOCK_ROWS, N_FOLDS, Block, Rows, join
from ..solver.backfit import converge
from ..solver.judge import Judge
from ..solver.linear import Linear, fit_linear
from ..solver.objective import Objective
from ..solver.state import State
from .sparsity import sparsified
from .stagewise import begin, enlarge, grow

#: Folds are held out in turn until they have given this many independent rows.
HELD_ROWS = 2000
#: Errors are learnt from those that lie in so many first blocks.
HELD_BLOCKS = 11


class Folds(NamedTuple):
    """Some rows, and what two models predict for them when fitted without each fold."""

    rows: Block  # whose X is the constant eta
    n_blocks: int  # that hold them
    members: list[Array]  # the numbers of the rows of each fold that was held out
    judge: Judge  # of those rows, fold after fold
    predictions: Array  # (linear and terms, folds, outputs, rows), less the constant
    linear: Linear  # fitted to all these rows

    def shares(self) -> Array:
        """Mix the linear model and the terms, unless those have memorised single rows.

        Such terms depart from the linear model far more at the rows that they have seen.
        Held-out rows seldom fall where they go wild, and so cannot judge them.
        """
        at, weights = self.judge._replace(rows=self.rows).at, self.rows.weights
        linear, terms = ([at(e).residual for e in etas] for etas in self.predictions)
        departures = np.subtract(linear, terms) ** 2 / weights
        unseen = self.held_out(departures).sum() / self.judge.rows.weights.sum()
        if 4 * unseen > departures.sum() / len(departures) / weights.sum():
            return self.judge.mix(self.held_out(self.predictions))
        return np.eye(2)[0]

    def first(
        self, raw: Sequence[Block], shares: Array, whole: Array | None
    ) -> tuple[Block, Array]:
        """Return the first held-out rows among `raw` ones, and three etas for them.

        Those are of the linear model, of these `shares`, and of any `whole` with a detail.
        """
        linear, _ = both = self.held_out(self.predictions)
        main, members = np.tensordot(shares, both, 1), np.hstack(self.members)
        etas = np.array([linear, main, main if whole is None else whole])
        rows, first = join(raw[:HELD_BLOCKS]), np.argsort(members)[:LARGE_BLOCK_ROWS]
        first = first[members[first] < len(rows.weights)]
        return rows.take(members[first]), (self.judge.rows.X + etas)[:, :, first]

    def held_out(self, predictions: Array) -> Array:
        """Keep of `predictions` (..., folds, outputs, rows) those of unseen rows."""
        by_fold = zip(np.moveaxis(predictions, -3, 0), self.members, strict=True)
        return np.concatenate([eta[..., rows] for eta, rows in by_fold], axis=-1)


def cross_validate(state: State, samples: Sequence[Rows]) -> Folds | None:
    """Fit the last of `samples` anew without each fold, to at most the size of `state`.

    Each search starts afresh, for one that started from `state` would know its fold.
    """
    (_, loss, settings, _), blocks = state.objective, samples[-1].blocks
    linear = fit_linear(samples[-1], loss, state.linear)
    constant = linear.loss.start(samples[-1])[:, None]
    rows = join([b._replace(X=constant.repeat(len(b.weights), axis=1)) for b in blocks])
    if len(folds := np.unique(labels := rows.clusters % N_FOLDS)) < 2:
        return None
    sizes = np.bincount(labels, rows.weights)[folds]
    folds = folds[: np.searchsorted(sizes.cumsum(), HELD_ROWS - 1) + 1]
    quiet = replace(settings, most_terms=state.n_terms, report=lambda sweep: None)
    quiet = replace(quiet, eps_backfit=4 * settings.eps_backfit)

    def predictions(fold: int) -> Array:
        parts = [part for sample in samples if (part := sample.without(fold)).n_rows]
        first, last = grow(begin(Objective(parts[0], loss, quiet))), parts[-1]
        terms = sparsified(converge(reduce(enlarge, parts[1:], first))).terms
        frozen = Frozen(terms, last, eye_array(len(last.pools)))
        model = frozen.model(with_margins(*last.extremes, last.blocks[0].X))
        line = fit_linear(last, linear.loss, first.linear or linear)
        return np.dstack([[line.predict(b.X), model.eta(b.X)] for b in blocks])

    members = [np.flatnonzero(labels == fold) for fold in folds]
    etas = np.stack(list(map(predictions, folds)), axis=1)
    judge = Judge(rows.take(np.hstack(members)), loss)
    return Folds(rows, len(blocks), members, judge, etas - constant, linear)
