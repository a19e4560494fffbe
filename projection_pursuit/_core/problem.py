"""What is being fitted: rows, loss and settings."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from .losses import Derivatives, Loss
from .losses.base import Tally
from .rows import Block, Rows, Sums
from .smoothers import Smoother
from .terms import Sweep, Terms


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

    def derivatives(self, terms: Terms, block: Block) -> Derivatives:
        """Expand the loss of one block around the predictions of `terms`."""
        return self.loss.derivatives(terms.predict(block.X), block.Y, block.weights)

    def measured(self, terms: Terms) -> Terms:
        """Return `terms` with their deviance on these rows."""

        def measure(block: Block) -> Sums:
            at = self.derivatives(terms, block)
            return at.deviance, at.surplus

        deviance, surplus = self.rows.reduce(measure)
        return terms._replace(deviance=deviance, surplus=surplus)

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

    def score(self, terms: Terms) -> float:
        """Estimate the loss on new rows: the training loss, penalised for freedom."""
        tally = self._tally(terms)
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
