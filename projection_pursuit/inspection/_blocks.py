"""From a measure of each encoded column, block by block, to one of each input column."""

from collections.abc import Callable

import numpy as np

from .._core.rows.blocks import BLOCK_ROWS, in_blocks
from .._model.fitted import Fitted
from .._utils.arrays import Array
from .._utils.jit import kernel


def by_input_column(
    fitted: Fitted, table: Array, measure: Callable[[Array], Array]
) -> Array:
    """Sum a `measure` (outputs, encoded, rows) of raw blocks to (rows, inputs, outputs)."""
    out = np.zeros((len(fitted.model.intercept), *table.shape[::-1]))
    for i, raw in enumerate(in_blocks(table)):
        _add(measure(raw), fitted.encoding.source, i * BLOCK_ROWS, out)
    return out.T


@kernel
def _add(parts: Array, source: Array, first: int, out: Array) -> None:
    for k in range(len(parts)):
        for e in range(len(source)):
            row, sums = parts[k, e], out[k, source[e], first:]
            for i in range(len(row)):
                sums[i] += row[i]
