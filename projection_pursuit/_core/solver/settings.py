"""The estimator's parameters, as the fit reads them."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..._model.fitted import Sweep
from ..._utils.arrays import Array
from ..terms.smoothers import Smoother

#: The most terms that r="auto" takes.
MAX_TERMS = 24
#: The most small terms of a detail, unless a number is given.
MAX_SMALL_TERMS = 1024


@dataclass(frozen=True)
class Settings:
    """Checked parameters, with None in place of "auto"."""

    r: int | None
    smoother: Smoother
    smoothing: float | None
    opt_level: str
    stage_maxiter: int
    eps_stage: float
    backfit_maxiter: int
    eps_backfit: float
    rng: np.random.RandomState
    detail: bool = False  # whether there must be one
    additive: bool = False  # whether each input column starts with a term
    most_small_terms: int = 0
    most_terms: int = MAX_TERMS
    output_weights: Array | None = None  # None for inverse variances
    report: Callable[[Sweep], None] = lambda sweep: None

    @property
    def literal(self) -> bool:
        """Whether both size and shrinkage are given, so that only training loss counts."""
        return self.smoothing == 0 and self.r is not None

    @property
    def holds_out(self) -> bool:
        """Whether anything is left for held-out rows to decide."""
        return not (self.r or self.additive) or self.most_small_terms > 0

    @property
    def turn(self) -> bool:
        """Whether backfitting moves the directions."""
        return self.opt_level == "high"
