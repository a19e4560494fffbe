"""Everything that a fit leaves behind, as plain data."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .._utils.arrays import Array
from .encoding import CYCLE, GAP, LEVEL, SCORE, Categories, Encoding
from .intervals import Errors
from .novelty import Novelty
from .posterior import Posterior
from .predictor import Model
from .times import CALENDAR, DATES, Times


class Sweep(NamedTuple):
    """The record of one backfitting sweep."""

    n_terms: int
    n_rows: int
    best_score: float  # the best so far on these rows


@dataclass(frozen=True)
class Fitted:
    """A fitted regressor or classifier. It holds no training rows."""

    categories: Categories
    times: Times
    encoding: Encoding
    stages: tuple[Model, ...]  # at 1, 2, ... terms
    link: str  # a key of LINKS
    single_output: bool  # whether eta is given without an axis of outputs
    posterior: Posterior
    errors: Errors | None  # for the losses that have prediction intervals
    term_importances: Array  # (terms,)
    term_dof: Array  # (terms,)
    feature_importances: Array  # (input columns,)
    n_rows: int  # distinct training rows of positive weight
    explained: float  # the share removed of a constant model's training deviance
    history: tuple[Sweep, ...]
    detail_importance: float
    #: The shares that the linear floor, the main terms and the whole model remove of a
    #: constant's deviance on held-out rows, if any were held out.
    held_out: Array | None
    novelty: Novelty | None = None  # None only if the model was stored in format 1
    target_names: tuple[str, ...] = ()  # those of the columns of y, if it had any

    @property
    def model(self) -> Model:
        """The last stage."""
        return self.stages[-1]

    def encoded_names(self, names: Sequence[str]) -> Array:
        """Name the encoded columns, given the names of the input columns."""
        return name_encoded(self.encoding, self.categories, names, self.times)


def name_encoded(
    encoding: Encoding, categories: Categories, names: Sequence[str], times: Times
) -> Array:
    """Name an encoding's columns, given the names of the input columns."""

    def suffix(e: int, k: int) -> str:
        """Say what encoded column e holds of input column k."""
        kind, is_date = encoding.kind[e], times.get(k) in DATES
        if kind == LEVEL:
            members = np.flatnonzero(encoding.slots_of(k) == e)
            levels = categories[k] or ()
            return f"={levels[members[0]]}" if len(members) == 1 else "=(rare)"
        if kind == SCORE:
            own = np.flatnonzero((encoding.source == k) & (encoding.kind == SCORE))
            learnt = [other for other in own.tolist() if not encoding.is_rank(other)]
            if e not in learnt:
                return "=(rank)"
            return f"=(score {learnt.index(e) + 1})" if learnt[1:] else "=(score)"
        if kind == CYCLE:
            cycle = CALENDAR.get(encoding.period[e], "cycle") if is_date else "cycle"
            harmonic = encoding.harmonic[e]
            return f"=({cycle} {'cos' if harmonic > 0 else 'sin'} {abs(harmonic)})"
        return "=(missing)" if kind == GAP else "=(trend)" if is_date else ""

    pairs = enumerate(encoding.source.tolist())
    return np.array([names[k] + suffix(e, k) for e, k in pairs], dtype=object)
