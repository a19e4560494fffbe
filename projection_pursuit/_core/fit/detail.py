"""From the main terms of each fold to a detail, if held-out rows show that it pays.

Each fold breeds its share of the small terms, so that none has seen the rows that judge
it. All rows then take the same steps, on the terms of all folds.
"""

from typing import NamedTuple

import numpy as np

from ..._model.encoding import Encoding
from ..._model.parts.detail import Detail, to_ranks
from ..._model.predictor import Model
from ..._utils.arrays import Array
from ..detail.boosting import Booster, SmallTerms
from ..detail.breeding import GENERATION, Breeder
from ..detail.ranks import empty_detail
from ..rows.blocks import SMALL_BLOCKS, Block, join
from ..rows.source import Source
from ..solver.settings import Settings
from .folds import HELD_ROWS, Folds

#: The ridge of the last generation is the first one's over the square of this.
FALL = 7


class Bred(NamedTuple):
    """Small terms, and the steps that held-out rows liked best."""

    detail: Detail  # without terms
    terms: SmallTerms
    steps: list[tuple[Array, float]]  # the terms that each visited, and its ridge
    start: float  # the factor on the main terms that boosting starts from
    share: float  # of the detail in the model
    shrinkage: float  # the factor on the main terms in the model
    eta: Array  # of the whole model at the held-out rows, less the constant


def breed(
    folds: Folds,
    shares: Array,
    encoded: list[Block],
    encoding: Encoding,
    source: Source,
    settings: Settings,
) -> Bred | None:
    """Boost each fold in step, from these `shares` of its linear model and its terms."""
    judge, rows, constraints = folds.judge, folds.rows, source.constraints
    if not (encoded and np.ptp(sample := join(encoded[:SMALL_BLOCKS]).X, axis=1).any()):
        return None
    main = np.tensordot(shares, folds.predictions, 1)
    before, detail = folds.held_out(main), empty_detail(sample, encoding, len(rows.X))
    # Main terms that separate classes, or fit their noise, leave nothing to boost. This
    # factor doubles their deviance at most, and so is near 1 where they are precise.
    at = judge.at(before)
    vagueness = (at.deviance - at.outlying) / np.vdot(before**2 + 1e-99, at.diagonal())
    factor = max(1 - np.sqrt(max(vagueness, 0)), 0.5)
    # Steps and terms grow with the root of the rows. The first ridge is twice the rows.
    n = min(rows.weights.sum(), 4 * len(rows.weights))
    curvature = judge.loss.safe_curvature(judge.at(0 * before)).sum() / len(before)
    first = curvature / judge.rows.weights.sum() * 2 * min(n, HELD_ROWS)
    ridges = first / np.linspace(1, FALL, int(2 * n**0.5) + 2) ** 2
    count = min(GENERATION * len(ridges) // 2, settings.most_small_terms)
    terms = SmallTerms.flat(count, len(detail.columns), detail.curves.shape[1:])

    ranks, runs, held_etas = _ranked(detail, encoded[: folds.n_blocks]).X, [], []
    rng = np.random.default_rng(list(settings.rng.bytes(16)))
    for fold, (members, start) in enumerate(zip(folds.members, main, strict=True)):
        training = np.delete(np.arange(start.shape[1]), members)
        order, places = np.append(training, members), np.arange(fold, count, len(main))
        ranked = rows.take(training)._replace(X=ranks.take(order, axis=1))
        eta = (rows.X + factor * start).take(order, axis=1)
        allowed = constraints and constraints.on(encoding).take(detail.columns)
        breeder = Breeder(len(ranks), allowed, rng)
        booster = Booster(ranked, eta, judge.loss)
        runs.append(booster.grow(terms, places, breeder, ridges))
        held_etas.append(eta[:, len(training) :])

    steps, least, best, n_steps = [], np.inf, before, 0
    for ridge, *visited in zip(ridges, *runs, strict=True):
        # The folds' terms take turns, as if their curves were averaged.
        steps.append((np.sort(np.hstack(visited)), ridge * len(runs)))
        eta = np.hstack(held_etas) - judge.rows.X
        if (deviance := judge.at(eta).deviance) < least:
            least, best, n_steps = deviance, eta, len(steps)
        elif len(steps) - n_steps > n_steps / 2 + 3:
            break
    kept, share = (0, 1) if settings.detail else judge.mix(np.array([before, best]))
    shrinkage, eta = kept + share * factor, kept * before + share * best
    # The gain must be its own, and not that of shrinking the main terms.
    if settings.detail or (share and judge.beyond_chance(eta, shrinkage * before)):
        return Bred(detail, terms, steps[:n_steps], factor, share, shrinkage, eta)
    return None


def refit(bred: Bred | None, model: Model, encoded: list[Block], folds: Folds) -> Model:
    """Add any detail to the main terms, by the same steps on all `encoded` rows."""
    if not bred:
        return model
    constant = folds.rows.X[:, :1]
    main = np.hstack([model.eta(np.asarray(b.X, float)) for b in encoded]) - constant
    start = constant + bred.start / bred.shrinkage * main
    eta = start.copy()
    detail, terms = bred.detail, bred.terms._replace(curves=0 * bred.terms.curves)
    booster = Booster(_ranked(detail, encoded), eta, folds.judge.loss)
    for visited, ridge in bred.steps:
        booster.revisit(terms, visited, ridge)
    terms = terms.take(np.unique(np.hstack([visited for visited, _ in bred.steps])))
    # Other rows and other directions would move the detail by about this.
    whole = main + bred.share * (eta - start)
    std = np.std(whole[:, np.hstack(folds.members)] - bred.eta, axis=1)
    curves = terms.curves * np.float32(bred.share)
    return model.plus(detail.with_terms(terms.weights, terms.bias, curves, std))


def _ranked(detail: Detail, encoded: list[Block]) -> Block:
    tables = detail.columns, detail.knots, detail.ranks
    return join([b._replace(X=to_ranks(b.X.astype(float), *tables)) for b in encoded])
