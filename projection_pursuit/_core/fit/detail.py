"""From the main terms and their trials to a detail, if held-out rows show that it pays.

Two kinds are tried on the same small terms. One is boosted from the main terms, and fits
what they leave. The other is boosted from the constant, and stands in for a share of them.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from ..._model.detail import Detail
from ..._model.fitted import Fitted
from ..._model.predictor import Model
from ..._utils.arrays import Array
from ..detail.boosting import Booster
from ..detail.features import column_chances, flat_detail
from ..finalize.importances import with_detail
from ..rows.blocks import SMALL_BLOCKS, Block, join
from ..rows.constraints import Constraints
from ..solver.stacking import held_deviance, stack
from ..solver.state import State
from .criterion import price_of_detail, rests_on_many
from .holdout import Trials

#: Sweeps go on while they remove this share of the held-out deviance.
LEAST_GAIN = 1e-3
#: They also end if so many more, at the last one's gain, would leave twice the deviance of
#: the main terms.
HORIZON = 3
#: Dropping a quarter of the rows moves an estimate by its deviation over this.
DEVIATION = 3**0.5


class Kind(NamedTuple):
    """One kind of detail, after the sweeps that held-out rows liked best."""

    eta: Array  # of the held rows, less the constant
    n_sweeps: int
    curves: Array  # of the first trial


def add_detail(
    fitted: Fitted,
    state: State,
    encoded: Sequence[Block],
    trials: Trials,
    constraints: Constraints | None,
) -> tuple[Fitted, Array]:
    """Return the whole fit, with its held-out scores, and its eta for the held rows.

    The first of the `encoded` rows are those of the `trials`.
    """
    held, (_, loss, settings, _) = trials.held, state.objective
    eta = main = trials.of_held(trials.main)
    null = held_deviance(0 * main, held, loss)

    def explained(eta: Array) -> float:
        return 1 - held_deviance(eta, held, loss) / null if null > 0 else 0.0

    # With more columns than rows, a trial can miss terms that all the rows find, and a
    # detail would then seem to beat them.
    wide = len(encoded[0].X) >= state.objective.rows.n_rows
    if settings.detail or (settings.may_have_detail and not wide):
        sample, encoding = join(encoded[:SMALL_BLOCKS]), fitted.encoding
        constant = held.X[:, :1].repeat(len(sample.weights), axis=1)
        at = loss.derivatives(constant, sample.Y, sample.weights)
        chances = column_chances(
            encoding,
            max(explained(main), 0) * fitted.feature_importances,
            sample.X,
            at.residual,
        )
        own = constraints and constraints.on(encoding, slice(None))
        flat, rising = flat_detail(
            sample.X, encoding, chances, own, len(eta), settings.rng
        )
        if len(flat.columns):
            booster = Booster(flat, rising, loss, trials.rows)
            detail, eta = _fit(booster, fitted.model, state, encoded, trials)
            fitted = with_detail(fitted, detail, sample, state) if detail else fitted
    scores = np.array(
        [explained(e) for e in (trials.of_held(trials.linear), main, eta)]
    )
    return replace(fitted, held_out=scores), held.X + eta


def _fit(
    booster: Booster,
    model: Model,
    state: State,
    encoded: Sequence[Block],
    trials: Trials,
) -> tuple[Detail | None, Array]:
    """Return any detail that pays, and the whole eta of the held rows less the constant."""
    rows, loss, settings, _ = state.objective
    count = trials.n_blocks(encoded)
    judged, flat = booster.ranked(encoded[:count]), booster.flat
    starts = trials.main, 0 * trials.main
    kinds = list(
        rows.mapper(lambda start: _tried(booster, judged, trials, start), starts)
    )
    members = np.array([trials.of_held(trials.main), *(kind.eta for kind in kinds)])
    held = trials.held
    price = price_of_detail(state, held, len(encoded[0].X))
    shares = stack(members, held, loss, (0, price, price))
    eta = np.tensordot(shares, members, 1)
    if not (shares[1:].any() and rests_on_many(eta, members[0], held, loss)):
        if not settings.detail:
            return None, members[0]
        shares = np.array([0.0, 1, 0])
    whole = judged if count == len(encoded) else booster.ranked(encoded)
    constant = trials.rows.X[:, 0]

    def refitted(k: int) -> Array:
        if not shares[1 + k]:
            return flat.curves
        eta = constant[:, None].repeat(len(whole.weights), axis=1)
        if k == 0:
            eta = np.hstack([model.eta(np.asarray(b.X, float)) for b in encoded])
        return next(islice(booster.sweeps(whole, eta), kinds[k].n_sweeps - 1, None))

    weights, share = shares[1:].astype(np.float32), float(shares[:2].sum() - 1)
    curves = np.tensordot(weights, list(rows.mapper(refitted, range(2))), 1)
    change = curves - np.tensordot(weights, [kind.curves for kind in kinds], 1)
    std = DEVIATION * replace(flat, curves=change).small_terms(encoded[0].X).std(axis=1)
    intercept = share * (model.intercept - constant)
    detail = replace(flat, curves=curves, share=share, intercept=intercept, std=std)
    return detail, np.tensordot(shares, members, 1)


def _tried(booster: Booster, ranked: Block, trials: Trials, starts: Array) -> Kind:
    """Boost each trial from its start, in step, while the held rows gain."""
    held, runs, tails = trials.held, [], []
    for fold, start in zip(trials.folds, starts, strict=True):
        own = trials.rows.folds == fold
        order = np.argsort(own, kind="stable")  # The held rows come last.
        eta = np.take(trials.rows.X + start, order, axis=1)
        training = trials.rows.take(~own)._replace(X=np.take(ranked.X, order, axis=1))
        runs.append(booster.sweeps(training, eta))
        tails.append(eta[:, len(training.weights) :])
    rival = held_deviance(trials.of_held(trials.main), held, booster.loss)
    least = np.inf
    for count, curves in enumerate(zip(*runs, strict=True), 1):
        eta = np.hstack(tails) - held.X
        deviance = held_deviance(eta, held, booster.loss)
        if count > 1 and not deviance < (1 - LEAST_GAIN) * least:
            break
        best = Kind(eta, count, curves[0].copy())
        # The first sweeps are gentle, and gain less than later ones.
        if count > HORIZON and deviance - HORIZON * (least - deviance) > 2 * rival:
            break
        least = deviance
    return best
