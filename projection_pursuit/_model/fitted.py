"""Everything that a fit leaves behind, as plain data."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from .._utils.arrays import Array
from .doubt import Slopes
from .encoding import Categories, Encoding
from .intervals import Errors
from .novelty import Novelty
from .predictor import Model
from .times import Times


class Sweep(NamedTuple):
    """The record of one backfitting sweep."""

    n_terms: int
    n_rows: int
    best_score: float  # the best so far on these rows


#: What a fit can find: three kinds of cluster, two of random effect, and a last date.
GROUPS, REPEATS, STRETCHES = "groups", "repeats", "stretches"
LEVELS, TIME, FORECASTS = "levels", "time", "forecasts"
KINDS_FOUND = GROUPS, REPEATS, STRETCHES, LEVELS, TIME, FORECASTS


class Found(NamedTuple):
    """Something that some rows have in common."""

    kind: str
    size: int  # the number of clusters, levels, dates or forecast rows
    column: int = -1  # the input column, unless it is of clusters
    share: float = 0.0  # of the model's variance


@dataclass(frozen=True)
class Fitted:
    """A fitted regressor or classifier. It holds no training rows."""

    categories: Categories
    times: Times
    encoding: Encoding
    stages: tuple[Model, ...]  # at 1, 2, ... terms
    link: str  # a key of LINKS
    single_output: bool  # whether eta is given without an axis of outputs
    errors: Errors | None  # for the losses that have prediction intervals
    term_importances: Array  # (terms,)
    term_dof: Array  # (terms,)
    feature_importances: Array  # (input columns,)
    n_rows: int  # distinct training rows of positive weight
    explained: float  # the share removed of a constant model's training deviance
    history: tuple[Sweep, ...]
    detail_importance: float
    #: The shares that the linear model, the main terms and the whole model remove of a
    #: constant's deviance on held-out rows, if any were held out.
    held_out: Array | None
    mean_reasons: Array  # (input columns, outputs), from the mean row, in training
    found: tuple[Found, ...] = ()
    slopes: Slopes | None = None  # None only if the model was stored in format 1 or 2
    novelty: Novelty | None = None  # None only if the model was stored in format 1
    target_names: tuple[str, ...] = ()  # those of the columns of y, if it had any

    @property
    def model(self) -> Model:
        """The last stage."""
        return self.stages[-1]

    @property
    def term_shares(self) -> Array:
        """Each main term's share of the variance of the whole model."""
        effects = sum(f.share for f in self.found if f.kind in (LEVELS, TIME))
        whole = 1 - sum(f.share for f in self.found if f.kind == GROUPS)
        rest = (self.detail_importance + effects) / (whole or 1)
        return self.term_importances * max(1 - rest, 1e-9)

    def with_model(self, model: Model) -> "Fitted":
        """Replace the last stage."""
        return replace(self, stages=(*self.stages[:-1], model))

    def rescaled(self, shift: Array, gain: Array) -> "Fitted":
        """Return the fit of `shift + gain * eta`. Its `errors` are still to be learnt."""
        stages = tuple(stage.rescaled(shift, gain) for stage in self.stages)
        slopes = self.slopes and self.slopes.rescaled(gain)
        means = gain * self.mean_reasons
        return replace(self, stages=stages, slopes=slopes, mean_reasons=means)

    def encoded_names(self, names: Sequence[str]) -> Array:
        """Name the encoded columns, given the names of the input columns."""
        return self.encoding.names(names, self.categories, self.times)
