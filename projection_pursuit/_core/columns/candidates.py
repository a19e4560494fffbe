"""From the plain encoding to those that suit skewed columns and outliers."""

from collections.abc import Iterator

import numpy as np

from ..._model.encoding import Encoding
from ..._utils.arrays import Array
from ..rows.blocks import BLOCK_ROWS, SMALL_BLOCKS
from ..rows.source import TrainingSet
from .plain import plain_encoding
from .scaling import standardised
from .warps import sorted_sample, symmetrised

#: A column is searched for outliers if one part in this many of its range is empty.
SPLIT = 8


def candidate_encodings(
    plain: Encoding, table: TrainingSet
) -> Iterator[tuple[Encoding, bool]]:
    """Yield the encodings that are worth a try, and whether each is suspect.

    One is suspect if it keeps isolated outliers, or cuts a long tail.
    """
    (ordered, graded), numbers = sorted_sample(plain, table.blocks[0]), plain.numbers
    # The sample may have missed a column's far cells, but its range has not.
    steps = np.diff(ordered, prepend=numbers.low[:, None], append=numbers.high[:, None])
    steps[:, -1] = numbers.high - np.fmax.reduce(ordered, axis=1)
    split = np.fmax.reduce(steps, axis=1) > (numbers.high - numbers.low) / SPLIT
    fences = np.full((2, 2, len(table.source.categories)), [[-np.inf], [np.inf]])
    # A missing value in an outlier's place would break the order of a monotone column.
    for k in numbers.source[graded & split & ~table.source.monotone[numbers.source]]:
        cells = np.concatenate([block.X[k] for block in table.blocks], dtype=float)
        first, later = np.split(cells[cells == cells], [SMALL_BLOCKS * BLOCK_ROWS])
        later = later[later != later.clip(first.min(), first.max())]  # To sort less.
        values, counts = np.unique(np.append(first, later), return_counts=True)
        fences[:, 0, k] = -_fences(-values[::-1], counts[::-1])
        fences[:, 1, k] = _fences(values, counts)
    isolating, cutting = fences
    if np.isfinite(isolating).any():
        yield plain, True
        plain = plain_encoding(table, isolating)
    yield plain, False
    if (warped := symmetrised(plain, table)).numbers.width.any():
        yield standardised(warped, table), False
    if (cutting != isolating).any():
        yield plain_encoding(table, cutting), True


def _fences(values: Array, counts: Array) -> Array:
    """Return a fence below the high `values` that are isolated, and one for a long tail.

    The empty stretch must be four times as wide as the values below it, or less for a
    value that repeats, as a sentinel does. Where there is none, a fence is infinite.
    """
    tenth = (len(values) - 1) // 10 + 1
    inner, outer = values[-1 - tenth : -1], values[-tenth:]
    fences = inner + (inner - values[tenth]) * np.maximum(4 / counts[-tenth:] ** 0.5, 1)
    fence, spread = fences[outer > fences].min(initial=np.inf), inner[0] - values[tenth]
    long = values[values < fence][-1] > inner[0] + 4 * spread > inner[0]
    return np.array([fence, inner[0] + spread if long else fence])
