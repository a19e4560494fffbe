"""From the parameters `monotonic_cst` and `interaction_cst` to constraints by position."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from .._core.rows.constraints import Constraints
from .._core.rows.source import Source
from .._utils.arrays import Array
from .choices import position

MOST_COLUMNS = {"no_interactions": 1, "pairwise": 2}


def read_constraints(
    monotonic_cst: Any,
    interaction_cst: Any,
    names: Sequence[Any],
    source: Source,
    n_outputs: int,
) -> Constraints | None:
    """Check both parameters against the table. Return None if they constrain nothing."""
    signs = read_signs(monotonic_cst, names)
    for k in np.flatnonzero(signs).tolist():
        if source.categories[k] or k in source.periods:
            what = "holds categories" if source.categories[k] else "is periodic"
            raise ValueError(
                f"monotonic_cst has a sign for column {names[k]!r}, which {what}, and so "
                "has no order. Give it as plain numbers."
            )
    if signs.any() and n_outputs > 1:
        raise ValueError(
            "monotonic_cst needs one output or two classes, but y has "
            f"{n_outputs} outputs or classes."
        )
    constraints = Constraints(signs, np.arange(len(names)))
    if isinstance(interaction_cst, str) and interaction_cst in MOST_COLUMNS:
        return constraints._replace(most=MOST_COLUMNS[interaction_cst])
    if interaction_cst is not None:
        return constraints._replace(sets=_sets(interaction_cst, names))
    return constraints if signs.any() else None


def read_signs(given: Any, names: Sequence[Any]) -> Array:
    """Return the sign that `monotonic_cst` gives each column."""
    signs: Any = [0] * len(names)
    if isinstance(given, Mapping):
        for column, sign in given.items():
            signs[position(column, names, "monotonic_cst")] = sign
    elif given is not None:
        signs = list(given) if np.ndim(given) == 1 else []
        if len(signs) != len(names):
            raise ValueError(
                "monotonic_cst must be None, a dict from column to sign, or a sign for "
                f"each of the {len(names)} columns of X, got {given!r:.80}."
            )
    for name, sign in zip(names, signs, strict=True):
        if not (np.isscalar(sign) and sign in (-1, 0, 1)):
            raise ValueError(
                f"monotonic_cst has {sign!r} for column {name!r}, but must have -1, 0 or 1."
            )
    return np.array(signs, dtype=float)


def _sets(given: Any, names: Sequence[Any]) -> Array:
    """Return masks of the sets. Columns that are in none form one more."""

    def is_collection(value: Any) -> bool:
        return isinstance(value, Iterable) and not isinstance(value, str | Mapping)

    if not (is_collection(given) and all(map(is_collection, given := list(given)))):
        raise ValueError(
            "interaction_cst must be None, 'no_interactions', 'pairwise' or a list of sets "
            f"of columns, got {given!r:.80}."
        )
    sets = np.zeros((len(given) + 1, len(names)), dtype=bool)
    for mask, columns in zip(sets, given, strict=False):
        mask[[position(column, names, "interaction_cst") for column in columns]] = True
    sets[-1] = ~sets.any(axis=0)
    return sets
