"""From growing samples to what models predict for rows that they were fitted without."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..._utils.arrays import Array
from ..finalize.freeze import bounded_predictions
from ..losses import Loss
from ..rows.blocks import Block, Rows, join
from ..solver.linear import Linear, fit_linear
from ..solver.objective import Objective
from ..solver.state import State
from .judge import Judge
from .outputs import widen
from .stagewise import begin, enlarge, finish, grow

#: Folds are held out in turn until they have given this many independent rows.
HELD_ROWS = 2000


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
        (constant, Y, weights, _), loss = self.rows, self.judge.loss

        def residuals(etas: Array) -> Array:
            ats = (loss.derivatives(constant + eta, Y, weights) for eta in etas)
            return np.array([at.residual for at in ats])

        linear, terms = map(residuals, self.predictions)
        departures = (linear - terms) ** 2 / weights
        unseen = self.held_out(departures).sum() / self.judge.rows.weights.sum()
        if 4 * unseen > departures.sum() / len(departures) / weights.sum():
            return self.judge.mix(self.held_out(self.predictions))
        return np.eye(2)[0]

    def encoded(self, blocks: Sequence[Block]) -> Block:
        """Return the held-out rows, with the X of `blocks`, whose first rows are these."""
        X = join(blocks[: self.n_blocks]).X.take(np.hstack(self.members), axis=1)
        return self.judge.rows._replace(X=X.astype(float))

    def held_out(self, predictions: Array) -> Array:
        """Keep of `predictions` (..., folds, outputs, rows) those of unseen rows."""
        by_fold = zip(np.moveaxis(predictions, -3, 0), self.members, strict=True)
        return np.concatenate([eta[..., rows] for eta, rows in by_fold], axis=-1)


def cross_validate(state: State, samples: Sequence[Rows], loss: Loss) -> Folds | None:
    """Fit the last of `samples` anew without each fold, to at most the size of `state`.

    Each search starts afresh, for one that started from `state` would know its fold.
    """
    (_, searched, settings, _), blocks = state.objective, samples[-1].blocks
    linear = fit_linear(samples[-1], loss)
    constant = linear.loss.start(samples[-1])[:, None]
    rows = join([b._replace(X=constant.repeat(len(b.weights), axis=1)) for b in blocks])
    folds = np.unique(rows.folds)
    if len(folds) < 2:
        return None
    sizes = np.bincount(rows.folds, rows.weights)[folds]
    folds = folds[: np.searchsorted(sizes.cumsum(), HELD_ROWS - 1) + 1]
    quiet = replace(settings, most_terms=state.n_terms, report=lambda sweep: None)

    def predictions(fold: int) -> Array:
        parts = [part for sample in samples if (part := sample.without(fold)).n_rows]
        path = grow(begin(Objective(parts[0], searched, quiet)))
        for larger in parts[1:]:
            path = enlarge(path, larger)
        terms = bounded_predictions(finish(path)[-1].terms, parts[-1], blocks)
        line = fit_linear(parts[-1], linear.loss, linear)
        straight = np.hstack([line.predict(b.X) for b in blocks])
        return np.array([straight, widen(terms, searched)])

    members = [np.flatnonzero(rows.folds == fold) for fold in folds]
    etas = np.stack(list(map(predictions, folds)), axis=1)
    judge = Judge(rows.take(np.hstack(members)), loss if loss.quadratic else searched)
    return Folds(rows, len(blocks), members, judge, etas - constant, linear)
