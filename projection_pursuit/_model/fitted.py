"""Everything that a fit leaves behind, as plain data."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .._utils.arrays import Array
from .encoding import GAP, LEVEL, Categories, Encoding
from .intervals import Errors
from .posterior import Posterior
from .predictor import Model


class Sweep(NamedTuple):
    """The record of one backfitting sweep."""

    n_terms: int
    n_rows: int
    best_score: float  # the best so far on these rows


@dataclass(frozen=True)
class Fitted:
    """A fitted regressor or classifier. It holds no training rows."""

    categories: Categories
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

    @property
    def model(self) -> Model:
        """The last stage."""
        return self.stages[-1]

    def encoded_names(self, names: Sequence[str]) -> Array:
        """Name the encoded columns, given the names of the input columns."""
        return name_encoded(self.encoding, self.categories, names)


def name_encoded(
    encoding: Encoding, categories: Categories, names: Sequence[str]
) -> Array:
    """Name an encoding's columns, given the names of the input columns."""
    encoded = []
    for e, (k, kind) in enumerate(zip(encoding.source, encoding.kind, strict=True)):
        suffix = "=(missing)" if kind == GAP else ""
        if kind == LEVEL:
            members = np.flatnonzero(encoding.slots_of(k) == e)
            levels = categories[k] or ()
            suffix = f"={levels[members[0]]}" if len(members) == 1 else "=(rare)"
        encoded.append(f"{names[k]}{suffix}")
    return np.array(encoded, dtype=object)
