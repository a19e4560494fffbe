import numpy as np
import pytest
from numpy.testing import assert_allclose

from projection_pursuit._core.losses import Huber, Softmax, SquaredError
from projection_pursuit._core.rows.blocks import Block
from projection_pursuit._core.solver.equations import Expansion
from projection_pursuit._core.terms.layout import Layout
from projection_pursuit._core.terms.smoothers import Spline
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
    layout = Layout([Spline(3, 4), Spline(3, 7), Spline(3, 2)], columns, n_outputs)
    params = rng.normal(size=layout.free.shape) * layout.free
    params[:, layout.size] = 1
    unknowns, weights = (
        layout.unknowns(active, turn=turn),
        slice(layout.first_weight, None),
    )

    def unit(intercept, params):
        params[:, weights] /= np.linalg.norm(params[:, weights], axis=1, keepdims=True)
        return Terms(layout, intercept, params, np.tile([-1.5, 3.0], (3, 1)))

    terms = unit(rng.normal(size=n_outputs), params)

    def eta(change):
        moved = params.copy()
        moved[active][unknowns.free] += change[n_outputs:]
        return unit(terms.intercept + change[:n_outputs], moved).predict(block.X)

    nudges = 1e-6 * np.eye(n_outputs + unknowns.free.sum())
    jacobian = np.array([(eta(d) - eta(-d)) / 2e-6 for d in nudges])
    at = loss.derivatives(eta(0 * nudges[0]), block.Y, block.weights)
    expected = np.einsum("aki,ki,bki->ab", jacobian, at.curvature, jacobian)
    if at.coupling is not None:
        coupled = np.einsum("aki,ki->ai", jacobian, at.coupling)
        expected -= coupled @ coupled.T

    expansion = Expansion(block, terms, terms.directions.copy(), loss)
    shared, by_term = expansion.gradient(unknowns)
    descent = np.einsum("aki,ki->a", jacobian, at.residual)
    assert_allclose(np.append(shared, by_term[unknowns.free]), descent, atol=1e-5)
    assert_allclose(expansion.gram(unknowns), expected, atol=1e-5)
