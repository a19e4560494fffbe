"""The Gauss-Newton normal equations of one block of rows.

The unknowns are the intercepts, then the first `width` parameters of each active term.
"""

import numpy as np

from .arrays import Array
from .kernels import fill_direction_jacobian, fill_local_basis
from .losses import Derivatives, Loss
from .rows import Block
from .terms import Terms


def normal_equations(
    block: Block, terms: Terms, active: slice, width: int, tangents: Array, loss: Loss
) -> tuple[float, Array, Array]:
    """Return the block's deviance, descent gradient and Gram matrix."""
    Z = terms.directions @ block.X
    values, slopes = terms.curves_at(Z)
    derivatives = loss.derivatives(terms.eta(values), block.Y, block.weights)
    n_outputs, n_rows = block.Y.shape
    smoother, Z = terms.smoother, Z[active]
    size = smoother.size

    # With one output the rows' curvature folds into the Jacobian, and BLAS then
    # needs only half of a symmetric product.
    scale = np.sqrt(derivatives.curvature[0]) if n_outputs == 1 else np.ones(n_rows)
    jacobian = np.empty((n_outputs + len(Z) * width, n_rows))
    by_term = jacobian[n_outputs:].reshape(len(Z), width, n_rows)
    local = np.zeros((len(Z), size + 1, n_rows))
    fill_local_basis(Z, terms.grids[active], smoother.local_basis, scale, local)
    np.matmul(smoother.from_local, local, out=by_term[:, :size])
    by_term[:, size : size + n_outputs] = 0.0
    if width > size + n_outputs:
        fill_direction_jacobian(
            block.X, Z, slopes[active] * scale, tangents, width, jacobian[n_outputs:]
        )
    if n_outputs == 1:
        jacobian[0] = scale
        gradient = jacobian @ (derivatives.residual[0] / scale)
        return derivatives.deviance, gradient, jacobian @ jacobian.T
    return derivatives.deviance, *_spread_over_outputs(
        by_term, values[active], terms.loadings[active], size, derivatives
    )


def _spread_over_outputs(
    jacobian: Array, values: Array, loadings: Array, size: int, derivatives: Derivatives
) -> tuple[Array, Array]:
    """Sum the equations of shared terms, without a Jacobian row for each output.

    A term's own parameters move the outputs along its loadings. The "linear" ones,
    intercepts and loadings, each move a single output by 1 or by a curve's value.
    """
    _, residual, curvature, coupling = derivatives
    n_terms, width, n_rows = jacobian.shape
    n_outputs = len(residual)
    features = np.vstack([np.ones(n_rows), values])
    starts = n_outputs + width * np.arange(n_terms)
    linear = np.append(0, starts + size)[:, None] + np.arange(n_outputs)

    gram = np.zeros((n_outputs + n_terms * width,) * 2)
    gradient = np.zeros(len(gram))
    cross = np.empty((n_terms, width, linear.size))
    for j, start in enumerate(starts):
        pull = curvature * loadings[j, :, None]
        if coupling is not None:
            pull -= coupling * (loadings[j] @ coupling)
        later = jacobian[j:] * (loadings[j:] @ pull)[:, None]
        own = slice(start, start + width)
        gram[own, start:] = jacobian[j] @ later.reshape(-1, n_rows).T
        gram[start:, own] = gram[own, start:].T
        gradient[own] = jacobian[j] @ (loadings[j] @ residual)
        cross[j] = jacobian[j] @ (features[:, None] * pull).reshape(-1, n_rows).T

    flat = linear.ravel()
    gram[n_outputs:, flat] += cross.reshape(-1, flat.size)
    gram[flat, n_outputs:] += cross.reshape(-1, flat.size).T
    gradient[linear] = features @ residual.T
    pairs = (features[:, None] * features).reshape(-1, n_rows) @ curvature.T
    gram[linear[:, None], linear] = pairs.reshape(n_terms + 1, n_terms + 1, n_outputs)
    if coupling is not None:
        coupled = (features[:, None] * coupling).reshape(-1, n_rows)
        gram[flat[:, None], flat] -= coupled @ coupled.T
    return gradient, gram
