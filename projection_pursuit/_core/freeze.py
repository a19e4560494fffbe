"""From the working terms to the model that users see."""

from typing import NamedTuple

import numpy as np

from .arrays import Array
from .model import Model
from .rows import Block, Rows, Sums
from .span import Span
from .terms import Terms

#: How far a curve goes on straight past the training rows, as a share of their range.
MARGIN = 0.15


class Frozen(NamedTuple):
    """A model, with what its training rows say of it."""

    model: Model
    term_variances: Array  # (terms,)
    column_sensitivities: Array  # (encoded columns,), mean squared derivatives of eta


def freeze(terms: Terms, rows: Rows, span: Span, n_terms: int) -> Frozen:
    """Standardise, orient and order the terms, and pad them with flat ones to `n_terms`."""
    terms = _pad(terms, rows, n_terms)

    def measure(block: Block) -> Sums:
        values, slopes = terms.curves_at(terms.directions @ block.X)
        weighted = values * block.weights
        return (
            weighted.sum(axis=1),
            np.vecdot(weighted, values),
            (slopes * block.weights) @ slopes.T,
        )

    mean, square, slope_products = (total / rows.n for total in rows.reduce(measure))
    deviation = np.sqrt(np.maximum(square - mean**2, 0))
    directions = span.expand(terms.directions)
    products = slope_products * (terms.loadings @ terms.loadings.T)
    sensitivities = np.maximum(np.sum(directions * (products @ directions), axis=0), 0)

    # The stretch takes each projection to that of a unit, positive-led direction.
    signs = _leading_signs(directions)
    stretch = signs / np.linalg.norm(directions, axis=1, keepdims=True)
    smoother, (start, length) = terms.smoother, terms.grids.T[:, :, None]
    nodes = np.where(signs > 0, smoother.nodes, 1 - smoother.nodes)
    values, _ = terms.curves_at(start + length * nodes)
    scale = _leading_signs(terms.loadings) * deviation[:, None]
    fitted = (values - mean[:, None]) / np.where(scale, scale, 1) @ smoother.from_nodes
    pieces = smoother.to_pieces(fitted[:, 1:])
    pieces[:, :, 0] += fitted[:, :1]
    low, high = rows.ranges(terms.directions)
    margin = MARGIN * (high - low)
    bounds = np.sort(np.column_stack([low - margin, high + margin]) * stretch)
    grids = np.hstack(
        [(start + length * (signs < 0)) * stretch, length * np.abs(stretch)]
    )

    order = np.argsort(-deviation, kind="stable")
    model = Model(
        intercept=terms.intercept + mean @ terms.loadings,
        directions=(directions * stretch)[order],
        grids=grids[order],
        bounds=bounds[order],
        pieces=pieces[order],
        loadings=(terms.loadings * scale)[order],
    )
    return Frozen(model, deviation[order] ** 2, sensitivities)


def _leading_signs(vectors: Array) -> Array:
    """Return the sign of each row's largest entry, the first if there is a near tie."""
    size = np.abs(vectors)
    leading = (size >= (1 - 1e-9) * size.max(axis=1, keepdims=True)).argmax(axis=1)
    return np.where(vectors[np.arange(len(vectors)), leading] < 0, -1.0, 1.0)[:, None]


def _pad(terms: Terms, rows: Rows, n_terms: int) -> Terms:
    """Add flat terms along the principal axes of the rows."""
    missing = n_terms - terms.n_terms
    if not missing:
        return terms
    flat = np.zeros((missing, terms.params.shape[1]))
    axes = rows.spectrum[1].T[::-1]
    flat[:, -len(axes) :] = np.resize(axes, (missing, len(axes)))
    return terms._replace(
        params=np.vstack([terms.params, flat]),
        grids=np.vstack([terms.grids, np.tile([-1.0, 2.0], (missing, 1))]),
    )
