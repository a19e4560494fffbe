"""From the main terms and their trials to a detail, if held-out rows show that it pays.

Two kinds are tried on the same small terms. One is boosted from the main terms, and fits
what they leave. The other is boosted from the constant, and stands in for a share of them.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from ..._model.detail import Detail, to_ranks
from ..._model.encoding import Encoding
from ..._model.fitted import Fitted
from ..._model.predictor import Model
from ..._utils.arrays import Array
from ..detail.boosting import FIRST_RIDGE, boost
from ..detail.features import flat_detail
from ..finalize.importances import with_detail
from ..finalize.record import shares
from ..losses import Loss
from ..rows.blocks import SMALL_BLOCKS, Block, join
from ..solver.objective import Objective
from ..solver.stacking import held_deviance, stack
from ..solver.state import State
from .criterion import DETAIL_PRICE
from .holdout import Trials

#: Dropping a quarter of the rows moves an estimate by its deviation over this.
DEVIATION = 3**0.5
#: Sweeps go on while they remove this share of the held-out deviance.
LEAST_GAIN = 1e-3


class Boosted(NamedTuple):
    """One kind of detail, after the sweeps that held-out rows liked best."""

    eta: Array  # of the held rows
    n_sweeps: int
    curves: Array  # of the first trial


def add_detail(
    fitted: Fitted, state: State, encoded: Sequence[Block], trials: Trials
) -> tuple[Fitted, Array]:
    """Return the whole fit, with its held-out scores, and its eta for the held rows.

    The first of the `encoded` rows are those of the `trials`.
    """
    held, (_, loss, settings, _) = trials.held, state.objective
    eta = main = trials.of_held(trials.main)
    if settings.may_have_detail:
        sample = join(encoded[:SMALL_BLOCKS])
        chances = _chances(fitted, sample, loss, held.X[:, :1])
        parts, chances = _by_part(fitted.encoding, chances)
        flat = flat_detail(sample.X, parts, chances, len(eta), settings.rng)
        if len(flat.columns):
            detail, eta = _fit(flat, fitted.model, state.objective, encoded, trials)
            fitted = with_detail(fitted, detail, sample, state) if detail else fitted
    constant, *others = (
        held_deviance(own, held, loss)
        for own in (0 * eta, trials.of_held(trials.linear), main, eta)
    )
    scores = 1 - np.array(others) / constant if constant > 0 else np.zeros(3)
    return replace(fitted, held_out=scores), held.X + eta


def _chances(fitted: Fitted, sample: Block, loss: Loss, constant: Array) -> Array:
    """Favour the columns that the main terms use, or that go with the target alone."""
    eta = constant.repeat(len(sample.weights), axis=1)
    residual = loss.derivatives(eta, sample.Y, sample.weights).residual
    slopes = np.sum((sample.X.clip(-2, 2) @ residual.T) ** 2, axis=1)
    alone = np.bincount(fitted.encoding.source, slopes)
    return (
        MAIN * shares(fitted.feature_importances**0.5)
        + ALONE * shares(alone**0.5)
        + 0.5 / len(alone)
    )


def _by_part(encoding: Encoding, chances: Array) -> tuple[Array, Array]:
    """Let each cycle be drawn as a column of its own. Return the parts and their chances.

    Its first harmonic says where in the cycle a row is. The others form a last part,
    which is never drawn.
    """
    parts, higher = encoding.parts(), np.abs(encoding.harmonic) > 1
    parts[higher] = parts.max() + 1
    own = np.zeros(parts.max() + 1)
    own[parts] = chances[encoding.source] * ~higher
    return parts, own


MAIN, ALONE = 0.6, 0.6


def _fit(
    flat: Detail,
    model: Model,
    objective: Objective,
    encoded: Sequence[Block],
    trials: Trials,
) -> tuple[Detail | None, Array]:
    """Return any detail that pays, and the whole eta of the held rows less the constant."""
    rows, loss, settings, _ = objective
    held, constant, main = (
        trials.held,
        trials.rows.X[:, :1],
        trials.of_held(trials.main),
    )

    def ranked(block: Block) -> Block:
        return block._replace(
            X=to_ranks(np.asarray(block.X, float), flat.columns, flat.knots, flat.ranks)
        )

    totals = np.cumsum([len(block.weights) for block in encoded])
    judged = join(
        list(
            map(
                ranked,
                encoded[: int(totals.searchsorted(len(trials.rows.weights))) + 1],
            )
        )
    )
    at = loss.derivatives(trials.rows.X, trials.rows.Y, trials.rows.weights)
    ridge = FIRST_RIDGE * loss.safe_curvature(at).sum() / len(constant)

    def tried(start: Array) -> Boosted:
        return _boost_trials(flat, judged.X, trials, start, loss, ridge)

    kinds = list(rows.mapper(tried, [trials.main, 0 * trials.main]))
    members = np.array([main, *(kind.eta for kind in kinds)])
    mixture = stack(members, held, loss, (0, DETAIL_PRICE, DETAIL_PRICE))
    if not mixture[1:].any():
        if not settings.detail:
            return None, main
        mixture = np.array([0.0, 1, 0])
    whole = (
        judged
        if totals[-1] == len(judged.weights)
        else join(list(map(ranked, encoded)))
    )

    def refitted(k: int) -> Array:
        if not mixture[k]:
            return flat.curves
        start = [
            model.eta(b.X.astype(float))
            if k == 1
            else constant.repeat(len(b.weights), 1)
            for b in encoded
        ]
        sweeps = boost(flat, whole, np.hstack(start), loss, ridge)
        return np.float32(mixture[k]) * next(
            islice(sweeps, kinds[k - 1].n_sweeps - 1, None)
        )

    curves = np.add(*rows.mapper(refitted, [1, 2]))
    share = float(mixture[:2].sum() - 1)
    first = np.tensordot(
        mixture[1:].astype(np.float32), [kind.curves for kind in kinds], 1
    )
    change = replace(flat, curves=curves - first).small_terms(encoded[0].X)
    detail = replace(
        flat,
        curves=curves,
        share=share,
        intercept=share * (model.intercept - constant[:, 0]),
        std=DEVIATION * change.std(axis=1),
    )
    return detail, np.tensordot(mixture, members, 1)


def _boost_trials(
    flat: Detail,
    ranks: Array,
    trials: Trials,
    starts: Array,
    loss: Loss,
    ridge: float,
) -> Boosted:
    """Boost each trial from its start, in step, while the held rows gain.

    Sweeps end early if they are too slow to come near the deviance of the main terms.
    """
    rows, held, runs, tails = trials.rows, trials.held, [], []
    for fold, start in zip(trials.folds, starts, strict=True):
        own = rows.folds == fold
        order = np.argsort(own, kind="stable")  # The held rows come last.
        eta = np.take(rows.X + start, order, axis=1)
        training = rows.take(~own)._replace(X=np.take(ranks, order, axis=1))
        runs.append(boost(flat, training, eta, loss, ridge))
        tails.append(eta[:, len(training.weights) :])
    best, least = None, np.inf
    rival = held_deviance(trials.of_held(trials.main), held, loss)
    for count, curves in enumerate(zip(*runs, strict=True), 1):
        eta = np.hstack(tails) - held.X
        deviance = held_deviance(eta, held, loss)
        if best and not deviance < (1 - LEAST_GAIN) * least:
            break
        best, gain, least = (
            Boosted(eta, count, curves[0].copy()),
            least - deviance,
            deviance,
        )
        if deviance - 6 * gain > 2 * rival:
            break
    assert best is not None
    return best
