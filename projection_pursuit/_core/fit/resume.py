"""From a finished model back to a path that the solver can go on with."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from ..._model.encoding import Encoding
from ..._model.predictor import Model
from ..._utils.arrays import Array
from ..columns.plain import Table
from ..columns.working import Columns, working_columns
from ..losses import Loss
from ..rows.blocks import Block
from ..solver.backfit import backfit
from ..solver.objective import Objective
from ..solver.settings import Settings
from ..solver.state import State
from .stagewise import Path


def resume(
    encoding: Encoding,
    model: Model,
    sample: Sequence[Block],
    table: Table,
    loss: Loss,
    settings: Settings,
) -> tuple[Columns, Path]:
    """Turn the terms of `model` that are not flat into working ones, and relearn priors."""
    columns = working_columns(encoding, sample, table)
    rows = columns.rows(sample, table.mapper)
    state = State.constant(Objective(rows, loss, settings))
    constant, state = (
        state.measured(),
        state._replace(terms=state.terms.moved(model.intercept)),
    )

    def curve(j: int, deviation: float, size: float, z: Array) -> Array:
        return size * model.along(np.tile(z * deviation, (len(model.grids), 1)))[j]

    for j in np.flatnonzero(model.loadings.any(axis=1)).tolist():
        smoother = settings.smoother
        while smoother.n_segments < np.diff(model.offsets)[j] and (
            finer := smoother.finer()
        ):
            smoother = finer
        direction = columns.subspace.contract(model.directions[j])
        deviation = np.sqrt(direction @ rows.covariance @ direction) or 1.0
        size = np.linalg.norm(model.loadings[j]) * np.sign(model.loadings[j].sum() or 1)
        own = partial(curve, j, deviation, size)
        loadings = model.loadings[j] / size
        allowed = rows.constraints.columns_of(direction) if rows.constraints else None
        state = state.appended(
            direction / deviation, loadings, own, size**2, smoother, allowed
        )
    state = state.measured().adapted()
    return columns, [constant.adapted(), backfit(state)] if state.n_terms else [state]
