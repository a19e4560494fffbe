"""From rows and the rest of their eta to random effects, under any loss.

Each factor in turn takes a Newton step, which needs only sums by its codes. The rows that
this works on hold eta as X, and each factor's codes above their clusters.
"""

from collections.abc import Callable
from copy import copy
from functools import partial
from operator import matmul
from typing import Any, NamedTuple

import numpy as np

from ..._model.encoding import Encoding
from ..._utils.arrays import Array
from ..losses.base import Derivatives, Loss
from ..rows.blocks import Block, Rows, Sums
from ..solver.linear import MAX_STEPS, TOLERANCE
from .factors import Factor


class Effect:
    """The posterior of one factor's effects, which starts at 0. It changes in place."""

    def __init__(self, factor: Factor, n_outputs: int) -> None:
        self.factor, shape = factor, (n_outputs, factor.size)
        # The prior's pull is its precision times the values. Bends are summed curvatures.
        self.values, self.pulls, self.bends, self.variances = np.zeros((4, *shape))
        self.noise = np.ones((n_outputs, 1))  # the unit of the variances
        self.covariances: tuple[Any, ...] = ()
        self.design_effect = 1.0  # of the rows that share both a code and a cluster

    def step(self, sums: Array, misfits: Array, n: float, loss: Loss) -> Array:
        """Move by sums (2, outputs, codes) of residuals and curvatures. Return the change.

        `misfits` is the penalised loss of each output, on n rows.
        """
        at_zero, self.bends = sums[0] + sums[1] * self.values, sums[1]
        misfits = misfits + np.vecdot(self.values, at_zero + sums[0] - self.pulls)
        deflated = np.stack([at_zero / self.design_effect**0.5, self.bends], axis=1)
        posterior = partial(self.factor.posterior, n=n * (not loss.of_classes))
        self.covariances, noises = zip(*map(posterior, deflated, misfits), strict=True)
        self.noise = self.design_effect * np.array(noises)[:, None]
        self.variances = np.array([c.diagonal() for c in self.covariances])
        goal = np.array(list(map(matmul, self.covariances, at_zero)))
        share = step_size(goal - self.values, loss)
        self.pulls += share * (at_zero - self.bends * goal - self.pulls)
        self.values = self.values + (change := share * (goal - self.values))
        return change


class Mixed(NamedTuple):
    """A mixed model: random effects, and the way from encoded X to the `rest` of eta."""

    effects: list[Effect]
    encoding: Encoding
    rest: Callable[[Array], Array]
    loss: Loss

    def enter(self, raw: Block) -> Block:
        """Restate raw rows by their eta and their codes."""
        eta, labels = self.rest(X := self.encoding.encode(raw.X)), []
        for effect in self.effects:
            labels.append(effect.factor.codes(raw.X, X, self.encoding))
            eta = eta + effect.values[:, labels[-1]]
        return raw._replace(X=eta, clusters=np.vstack([*labels, raw.clusters]))

    def swept(self, rows: Rows) -> tuple["Mixed", Rows, bool]:
        """Step on each factor, for entered rows. Say whether all have settled."""
        few, settled = Rows([rows.sample]), True
        dof = sum(float(np.vdot(e.bends, e.variances)) for e in self.effects)
        loss = self.loss.adapted(few, lambda eta: eta, dof * few.n / rows.n)
        for j, effect in enumerate(self.effects):
            sums, squares = rows.reduce(partial(_sums, loss, j, effect.factor.size))
            misfits = rows.n * squares / sums[1].sum(axis=1)
            penalties = sum(np.vecdot(e.values, e.pulls) for e in self.effects)
            change = effect.step(sums, misfits + penalties, rows.n, loss)
            settled &= all(np.vecdot(change**2, sums[1]) <= TOLERANCE * misfits)
            rows = rows.map(partial(_moved, j, change))
        return self._replace(loss=loss), rows, settled

    def fitted(self, raw: Rows) -> "Mixed":
        """Sweep until the effects settle."""
        if not self.effects:
            return self
        # Remote rows are entered anew on each pass, and need the effects as they are now.
        rows = raw.map(self._replace(effects=list(map(copy, self.effects))).enter)
        for _ in range(MAX_STEPS):
            self, rows, settled = self.swept(rows)
            if settled:
                break
        return self

    def left_out(self, raw: Block) -> Array:
        """Return effects and variances (2, factors, outputs, rows) without each own row."""
        eta, Y, weights, labels = self.enter(raw)
        at = self.loss.derivatives(eta, Y, np.minimum(weights, 1))
        bends = curvatures(at, self.loss)
        found = np.zeros((2, len(self.effects), *eta.shape))
        for j, (effect, codes) in enumerate(zip(self.effects, labels, strict=False)):
            variances = effect.variances[:, codes]
            variances /= np.maximum(1 - variances * bends, 1e-9)
            found[0, j] = effect.values[:, codes] - variances * at.residual
            found[1, j] = variances * effect.noise
        return found

    def encoded(self, raw: Block) -> Block:
        """Do as `shifted`, and encode X."""
        return self.shifted(raw)._replace(X=self.encoding.encode(raw.X))

    def shifted(self, raw: Block) -> Block:
        """Give raw rows their left-out effects as offsets."""
        if not self.effects:
            return raw
        offsets = self.left_out(raw)[0].sum(axis=0)
        return raw._replace(Y=self.loss.offset(raw.Y, offsets))


def curvatures(at: Derivatives, loss: Loss) -> Array:
    """Return curvatures that are safe for a few rows, and right in total."""
    safe = loss.safe_curvature(at)
    return safe * (at.diagonal().sum(axis=1) / safe.sum(axis=1))[:, None]


def step_size(change: Array, loss: Loss) -> float:
    """Damp a Newton step for a loss that is not quadratic, and limit it under a link."""
    reach = np.abs(change).max() / 2 * (loss.link != "identity")
    return 1.0 if loss.quadratic else 2 / 3 / max(reach, 1)


def _sums(loss: Loss, j: int, size: int, rows: Block) -> Sums:
    """Sum residuals and curvatures (2, outputs, codes), and the residuals' squares."""
    at = loss.derivatives(rows.X, rows.Y, rows.weights)
    pair = at.residual, curvatures(at, loss)
    sums = [[np.bincount(rows.clusters[j], row, size) for row in part] for part in pair]
    return np.array(sums), at.residual**2 @ (1 / rows.weights)


def _moved(j: int, change: Array, rows: Block) -> Block:
    return rows._replace(X=rows.X + change[:, rows.clusters[j]])
