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
from .outputs import widen
from .stagewise import begin, enlarge, finish, grow

#: Folds are held out in turn until they have given this many independent rows.
HELD_ROWS = 2000


class Trials(NamedTuple):
    """For each fold that was held out, predictions (folds, outputs, rows) of all `rows`.

    They are less the constant eta, which is the X of the rows.
    """

    rows: Block
    folds: Array
    order: Array  # the numbers of the held rows, fold after fold
    floor: Linear  # of all the rows
    linear: Array  # the predictions of the floor
    main: Array  # and those of the main terms

    @property
    def held(self) -> Block:
        """The held rows."""
        return self.rows.take(self.order)

    def n_blocks(self, blocks: Sequence[Block]) -> int:
        """Return how many of `blocks`, whose first rows are these, hold them."""
        totals = np.cumsum([len(block.weights) for block in blocks])
        return int(totals.searchsorted(len(self.rows.weights))) + 1

    def held_of(self, blocks: Sequence[Block]) -> Block:
        """Return the held rows, with the X of `blocks`, whose first rows are these."""
        X = np.hstack([b.X for b in blocks[: self.n_blocks(blocks)]])
        return self.held._replace(X=np.take(X, self.order, axis=1).astype(float))

    def of_held(self, predictions: Sequence[Array] | Array) -> Array:
        """Return each `held` row's prediction by the model that did not see it."""
        pairs = zip(self.folds, predictions, strict=True)
        return np.hstack([eta[:, self.rows.folds == fold] for fold, eta in pairs])


def cross_validate(state: State, samples: Sequence[Rows], loss: Loss) -> Trials | None:
    """Fit the last of `samples` anew without each fold, to at most the size of `state`.

    Each search starts afresh, for one that started from `state` would know its fold.
    """
    _, searched, settings, _ = state.objective
    rows, blocks = samples[-1], samples[-1].blocks
    labels = np.hstack([block.folds for block in blocks])
    folds, sizes = (
        np.unique(labels),
        np.bincount(labels, np.hstack([b.weights for b in blocks])),
    )
    if len(folds) < 2:
        return None
    folds = folds[: np.searchsorted(sizes[folds].cumsum(), HELD_ROWS - 1) + 1]
    floor = fit_linear(rows, loss)
    constant = floor.loss.start(rows)[:, None]
    quiet = replace(settings, most_terms=state.n_terms, report=lambda sweep: None)

    def trial(fold: int, seed: int) -> Array:
        parts = [part for sample in samples if (part := sample.without(fold)).n_rows]
        own = replace(quiet, rng=np.random.RandomState(seed))
        path = grow(begin(Objective(parts[0], searched, own)))
        for larger in parts[1:]:
            path = enlarge(path, larger)
        terms = finish(path)[-1].terms
        terms_eta = widen(bounded_predictions(terms, parts[-1], blocks), searched)
        linear = fit_linear(parts[-1], floor.loss, floor)
        return (
            np.array([np.hstack([linear.predict(b.X) for b in blocks]), terms_eta])
            - constant
        )

    seeds = settings.rng.randint(2**31 - 1, size=len(folds))
    floors, terms = np.array(list(map(trial, folds, seeds))).swapaxes(0, 1)
    targets = [b._replace(X=constant.repeat(len(b.weights), axis=1)) for b in blocks]
    order = np.hstack([np.flatnonzero(labels == fold) for fold in folds])
    return Trials(join(targets), folds, order, floor, floors, terms)
