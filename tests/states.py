"""States of the solver on small problems, for the tests of the core."""

import numpy as np

from projection_pursuit import ProjectionPursuitRegressor
from projection_pursuit._core.losses.base import SquaredError
from projection_pursuit._core.rows.blocks import Block, Rows
from projection_pursuit._core.solver.objective import Objective
from projection_pursuit._core.solver.state import State


def constant(X, y, loss=None, **params):
    settings = ProjectionPursuitRegressor(random_state=0, **params)._settings()
    rows = Rows(
        [
            Block(
                X.T.copy(),
                np.atleast_2d(y.T),
                np.ones(len(y)),
                np.zeros(len(y), np.uint8),
            )
        ],
        np.arange(X.shape[1]),
    )
    return State.constant(Objective(rows, loss or SquaredError(), settings))


def with_term(state, direction, curve=np.positive):
    direction = np.array(direction, dtype=float)
    direction /= np.sqrt(direction @ state.objective.rows.covariance @ direction)
    return state.appended(
        direction, np.eye(len(state.terms.intercept))[0], curve, 1.0
    ).measured()
