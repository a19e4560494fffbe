"""What is being fitted: rows, loss and settings."""

from collections.abc import Callable
from dataclasses import dataclass
from math import exp

import numpy as np

from .losses import Derivatives, Loss
from .rows import Block, Rows
from .smoothers import Smoother
from .terms import Sweep, Terms

#: A search fits noise better than its degrees of freedom say. These are the extra
#: degrees counted for each searched one, in the noise estimate and in the score.
NOISE_SURCHARGE, SCORE_SURCHARGE = 1.5, 0.4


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
        values, _ = terms.curves_at(terms.directions @ block.X)
        return self.loss.derivatives(terms.eta(values), block.Y, block.weights)

    def measured(self, terms: Terms) -> Terms:
        """Return `terms` with their deviance on these rows."""
        (deviance,) = self.rows.reduce(
            lambda block: (self.derivatives(terms, block).deviance,)
        )
        return terms._replace(deviance=deviance)

    def dispersion(self, terms: Terms) -> float:
        """Estimate the noise variance, which weighs the penalty against the loss."""
        n, dof = self.rows.n * len(terms.intercept), terms.dof
        estimate = self.loss.dispersion(terms.deviance, n, dof)
        estimate *= 1 + NOISE_SURCHARGE * terms.searched_dof / n
        # Near interpolation the estimate and the penalties would chase each other.
        inertia = min(dof / n, 0.9)
        return float(estimate ** (1 - inertia) * terms.dispersion**inertia)

    def score(self, terms: Terms) -> float:
        """Estimate the loss on new rows: the training loss, penalised for freedom."""
        n = self.rows.n * len(terms.intercept)
        if self.settings.literal:
            return self.loss.score(terms.deviance, n, 0.0)
        surcharge = SCORE_SURCHARGE * terms.searched_dof + terms.n_terms
        return self.loss.score(terms.deviance, n, terms.dof) * exp(
            min(2 * surcharge / n, 9)
        )
