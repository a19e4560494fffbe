import numpy as np
import pytest
from numpy.testing import assert_allclose

from projection_pursuit._core.losses import (
    Huber,
    Softmax,
    SquaredError,
)
from projection_pursuit._core.rows.blocks import Block
from projection_pursuit._core.solver.equations import Expansion
from projection_pursuit._core.terms.smoothers import Spline
from projection_pursuit._core.terms.terms import Terms


@pytest.mark.parametrize("active", [slice(0, 3), slice(1, 2)])
@pytest.mark.parametrize(
    ("loss", "n_outputs"),
    [(SquaredError(), 1), (SquaredError(), 3), (Huber(), 2), (Softmax(3), 3)],
)
def test_equations_agree_with_a_finite_difference_jacobian(loss, n_outputs, active):
    rng, smoother = np.random.default_rng(0), Spline(3, 4)
    Y = rng.dirichlet(np.ones(n_outputs + 1), 60).T[1:]
    Y = Y.argmax(axis=0)[None] if loss.link == "softmax" else Y
    block = Block(rng.normal(size=(4, 60)), Y, rng.uniform(0.5, 2, 60))
    width = smoother.size + n_outputs + 4
    params, grids = rng.normal(size=(3, width)), np.tile([-1.5, 3.0], (3, 1))
    terms = Terms(
        smoother, rng.normal(size=n_outputs), np.ones(4), *[params] * 3, grids
    )
    terms.directions[:] /= np.linalg.norm(terms.directions, axis=1, keepdims=True)
    terms.loadings[:] /= terms.loadings[:, :1]

    def eta(change):
        moved = terms._replace(params=params.copy())
        moved.params[active] += change[n_outputs:].reshape(-1, width)
        if n_outputs == 1:
            moved.loadings[:] = 1
        unit = moved.directions / np.linalg.norm(
            moved.directions, axis=1, keepdims=True
        )
        return moved.eta(moved.curves_at(unit @ block.X)[0]) + change[:n_outputs, None]

    nudges = 1e-6 * np.eye(n_outputs + params[active].size)
    jacobian = np.array([(eta(d) - eta(-d)) / 2e-6 for d in nudges])
    _, residual, curvature, coupling, _ = loss.derivatives(
        eta(0 * nudges[0]), *block[1:]
    )
    expected = np.einsum("aki,ki,bki->ab", jacobian, curvature, jacobian)
    if coupling is not None:
        coupled = np.einsum("aki,ki->ai", jacobian, coupling)
        expected -= coupled @ coupled.T

    at = Expansion(block, terms, terms.directions.copy(), width, loss)
    assert_allclose(
        at.gradient(active), np.einsum("aki,ki->a", jacobian, residual), atol=1e-5
    )
    assert_allclose(at.gram(active), expected, atol=1e-5)
