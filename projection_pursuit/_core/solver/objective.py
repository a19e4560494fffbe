"""What is being fitted: rows, loss and settings."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..losses import Derivatives, Loss
from ..losses.base import Tally
from ..rows.blocks import Block, Rows, Sums
from ..rows.coreset import digest
from ..terms.smoothers import Smoother
from ..terms.terms import Sweep, Terms
from .equations import Expansion

#: The size of a digest: at least so many rows, and so many for each parameter of a term.
DIGEST_ROWS, DIGEST_ROWS_PER_PARAMETER = 6000, 80


@dataclass(frozen=True)
class Settings:
    """The estimator's parameters, with None in place of "auto"."""

    r: int | None
    smoother: Smoother
    smoothing: float | None
    opt_level: str
    stage_maxiter: int
    eps_stage: float
    backfit_maxiter: int
    eps_backfit: float
    rng: np.random.RandomState
    report: Callable[[Sweep], None] = lambda sweep: None

    @property
    def literal(self) -> bool:
        """Whether both size and shrinkage are given, so that only training loss counts."""
        return self.smoothing == 0 and self.r is not None


@dataclass(frozen=True)
class Problem:
    """Everything that stays the same while the terms change."""

    rows: Rows
    loss: Loss
    settings: Settings
    digest: Rows | None = None

    def reduce(
        self, terms: Terms, measure: Callable[[Block, Derivatives], Sums]
    ) -> Sums:
        """Sum `measure` of each block and its loss around the predictions of `terms`."""
        # A measure may travel to the rows, and must not take them along.
        loss = self.loss
        return self.rows.reduce(
            lambda b: measure(b, loss.derivatives(terms.predict(b.X), b.Y, b.weights))
        )

    def on(self, rows: Rows, terms: Terms) -> "Problem":
        """Return the problem on more rows, with a digest of them if they are many."""
        problem = replace(self, rows=rows, digest=None)
        size = max(DIGEST_ROWS, DIGEST_ROWS_PER_PARAMETER * terms.width(True))
        if rows.n_rows < 1.5 * size:
            return problem
        return replace(problem, digest=digest(rows, terms, self.loss, size))

    def expand(
        self, terms: Terms, width: int, active: slice, groups: Sequence[slice]
    ) -> Sums:
        """Return the measured terms, their tangents, the gradient and the groups' matrices.

        The matrices only steer a step and count its freedom, so a digest may give them.
        The gradient, which decides where the steps end, is exact.
        """
        tangents, loss = terms.directions @ self.rows.covariance, self.loss
        inline = () if self.digest else groups

        def measure(block: Block) -> Sums:
            at = Expansion(block, terms, tangents, width, loss)
            return at.deviance, at.surplus, at.gradient(active), *map(at.gram, inline)

        deviance, surplus, gradient, *grams = self.rows.reduce(measure)
        if groups and not inline:
            grams = list(self.grams(terms, width, groups))
        terms = terms._replace(deviance=deviance, surplus=surplus)
        return terms, tangents, gradient, grams

    def grams(self, terms: Terms, width: int, groups: Sequence[slice]) -> Sums:
        """Return the Gauss-Newton matrix of each group of terms."""
        tangents, loss = terms.directions @ self.rows.covariance, self.loss

        def measure(block: Block) -> Sums:
            return tuple(
                map(Expansion(block, terms, tangents, width, loss).gram, groups)
            )

        return (self.digest or self.rows).reduce(measure)

    def measured(self, terms: Terms) -> Terms:
        """Return `terms` with their deviance on these rows."""
        deviance, surplus = self.reduce(terms, lambda _, at: (at.deviance, at.surplus))
        return terms._replace(deviance=deviance, surplus=surplus)

    def constant_deviance(self) -> float:
        """Return the deviance of the best constant eta."""
        loss, start = self.loss, self.loss.start(self.rows)[:, None]

        def measure(block: Block) -> Sums:
            return loss.derivatives(start.repeat(len(block.weights), 1), *block[1:])[:1]

        return self.rows.reduce(measure)[0]

    def adapted(self, terms: Terms) -> tuple["Problem", Terms]:
        """Let the loss take its scale from the errors of `terms`, and measure them anew."""
        loss = self.loss.adapted(self.rows, lambda b: terms.predict(b.X), terms.dof)
        if loss is self.loss:
            return self, terms
        problem = replace(self, loss=loss)
        return problem, problem.measured(terms)._replace(progress=np.inf)

    def misfit(self, terms: Terms) -> float:
        """Return the amount against which a change of the deviance is judged."""
        n_targets = self.rows.n * len(terms.intercept)
        return self.loss.misfit(terms.deviance - terms.surplus, n_targets)

    def dispersion(self, terms: Terms) -> float:
        """Estimate the noise variance, which weighs the penalty against the loss."""
        tally = self._tally(terms)
        # Near interpolation the estimate and the penalties would chase each other.
        inertia = min(tally.dof / (tally.n_rows * tally.n_outputs), 0.9)
        estimate = self.loss.dispersion(tally)
        return float(estimate ** (1 - inertia) * terms.dispersion**inertia)

    def score(self, terms: Terms, price: float = 0.0) -> float:
        """Estimate the loss on new rows: the training loss, penalised for freedom.

        `price` is a further penalty, in noise variances.
        """
        tally = self._tally(terms)
        if price:
            tally = tally._replace(deviance=tally.deviance + price * terms.dispersion)
        if self.settings.literal:
            tally = tally._replace(dof=0.0, searched_dof=0.0, n_terms=0)
        return self.loss.score(tally)

    def _tally(self, terms: Terms) -> Tally:
        sizes = self.rows.n, len(terms.intercept)
        return Tally(
            terms.deviance - terms.surplus,
            *sizes,
            terms.dof,
            terms.searched_dof,
            terms.n_terms,
        )
