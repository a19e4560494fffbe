import numpy as np
import pytest
from numpy.testing import assert_allclose

from projection_pursuit._core.losses.base import SquaredError
from projection_pursuit._core.losses.classes import Softmax
from projection_pursuit._core.losses.scaled import Huber
from projection_pursuit._core.rows.blocks import Block
from projection_pursuit._core.solver.equations import Expansion
from projection_pursuit._core.terms.layout import Layout
from projection_pursuit._core.terms.smoothers import Smoother
from projection_pursuit._core.terms.terms import Terms


@pytest.mark.parametrize("turn", [True, False])
@pytest.mark.parametrize("active", [slice(0, 3), slice(1, 2)])
@pytest.mark.parametrize(
    ("loss", "n_outputs"),
    [(SquaredError(), 1), (SquaredError(), 3), (Huber(), 2), (Softmax(3), 3)],
)
def test_equations_agree_with_a_finite_difference_jacobian(
    loss, n_outputs, active, turn
):
    rng = np.random.default_rng(0)
    Y = rng.dirichlet(np.ones(n_outputs + 1), 60).T[1:]
    Y = Y.argmax(axis=0)[None] if loss.of_classes else Y
    block = Block(rng.normal(size=(4, 60)), Y, rng.uniform(0.5, 2, 60), np.zeros(60))
    # Each term has its own knots and its own columns.
    columns = np.array([[1, 1, 1, 1], [0, 1, 0, 1], [1, 1, 0, 1]], dtype=bool)
    layout = Layout([Smoother(3, 4), Smoother(3, 7), Smoother(3, 2)], columns)
    params, weights = (
        rng.normal(size=layout.free.shape) * layout.free,
        slice(layout.size, None),
    )
    unknowns, loadings = (
        layout.unknowns(active, turn=turn),
        rng.normal(size=(4, n_outputs)),
    )

    loadings /= np.linalg.norm(loadings, axis=1, keepdims=True) * np.sign(
        loadings[:, :1]
    )

    def moved(change, unit=True):
        new = params.copy()
        new[active][unknowns.free] += change
        if unit:
            new[:, weights] /= np.linalg.norm(new[:, weights], axis=1, keepdims=True)
        grids = np.tile([-1.5, 3.0], (3, 1))
        return Terms(layout, new, grids, loadings[1:], loadings[0])

    def derivatives(unit):
        nudges = 1e-6 * np.eye(unknowns.free.sum())
        ups, downs = (
            [moved(d, unit).predict(block.X) for d in s * nudges] for s in (1, -1)
        )
        return np.subtract(ups, downs) / 2e-6

    params = (terms := moved(0)).params
    jacobian = derivatives(unit=True)
    at = loss.derivatives(terms.predict(block.X), block.Y, block.weights)
    expected = np.einsum("aki,ki,bki->ab", jacobian, at.curvature, jacobian)
    if at.coupling is not None:
        coupled = np.einsum("aki,ki->ai", jacobian, at.coupling)
        expected -= coupled @ coupled.T

    expansion = Expansion(block, terms, unknowns, loss)
    descent = np.einsum("aki,ki->a", derivatives(unit=False), at.residual)
    assert_allclose(expansion.descent()[unknowns.free], descent, atol=1e-5)
    assert_allclose(
        expansion.gram(terms.directions[active].copy()), expected, atol=1e-5
    )
