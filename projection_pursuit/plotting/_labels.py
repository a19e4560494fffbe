"""Short labels for columns, terms and projections."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .._summary.text import one_line
from .._summary.units import summed
from .._transformer import ProjectionPursuitTransformer
from .._wrappers import Unwrapped


def short(name: Any, width: int = 40) -> str:
    """Fit a name on one line. Both ends are kept, since a level comes last."""
    text, half = one_line(name), (width - 1) // 2
    return text if len(text) <= width else f"{text[:half]}…{text[-half:]}"


def term_title(inner: Unwrapped, term: int) -> str:
    """Name a term, with its importance or its index."""
    estimator = inner.estimator
    if isinstance(estimator, ProjectionPursuitTransformer):
        return f"Component {term} (index {estimator.index_values_[term]:.3g})"
    share = estimator._fitted.term_shares[term]
    size = "flat" if not share else "<1%" if share < 0.005 else f"{share:.0%}"
    return f"Term {term} ({size}{' of the model' * bool(share)})"


def summands(inner: Unwrapped, term: int, names: Sequence[str]) -> list[str]:
    """Write a projection as a sum of standardised columns, largest first."""
    if inner.flat[term]:
        return ["An arbitrary projection"]
    direction, names = (
        inner.weights(inner.estimator.directions_[term]),
        inner.labels(names),
    )
    order = np.argsort(-np.abs(direction), kind="stable")
    order = order[: max(np.sum(np.abs(direction) >= 0.005), 1)]
    return summed(((direction[k], short(names[k], 34)) for k in order), "{:.2f}".format)


def wrapped(parts: Sequence[str], width: float, n_lines: int) -> str:
    """Join the first `parts` into lines of about `width` characters."""
    lines = [parts[0]]
    for part in parts[1:]:
        if len(lines[-1]) + len(part) < width:
            lines[-1] += f" {part}"
        elif len(lines) < n_lines:
            lines.append(part)
        else:
            lines[-1] += " …"
            break
    return "\n".join(lines)
