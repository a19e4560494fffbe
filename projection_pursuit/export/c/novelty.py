"""The function that says how unlike the training rows a row is."""

import numpy as np

from ..._model.encoding import LEVEL, Encoding
from ..._model.novelty import NEW_GAP, Novelty
from ..._utils.arrays import Array
from .._dtypes import cast, cast_limits
from .._inputs import Reader
from .sums import read
from .text import block, declared_bytes, function, index_type, loop, tables


def novelty_function(known: Novelty, encoding: Encoding, dtype: np.dtype) -> list[str]:
    """Define `$name_novelty`, or say why not: it reads columns that predictions may not."""
    try:
        body = [
            *_encoded(Reader(encoding, np.abs(known.whitening).sum(axis=1) > 0, dtype)),
            "$T most = 0;",
            *block("", _distance(known.whitening)),
            *block("", _cells(known, encoding, dtype)),
            "return most;",
        ]
    except ValueError as error:
        return ["", f"/* There is no function for novelty. {error} */"]
    return function(
        "Return the row's novelty, which is above 1 for about 1% of rows like the training "
        f"rows. Calling it adds {declared_bytes(body):,} bytes of tables.",
        "$T $name_novelty(const $T *x)",
        body,
    )


def _encoded(reader: Reader) -> list[str]:
    """Declare and fill the encoded row `z`."""
    encoding, dtype = reader.encoding, reader.dtype
    lines = [*read(reader.inputs), f"$T z[{len(encoding.source)}] = {{0}};"]
    if len(reader.encoded):
        units = cast(np.column_stack([reader.shift, reader.scale]), dtype)
        fill = "z[place[i]] = (cell[i] - units[i][0]) / units[i][1];"
        declared = tables(place=reader.encoded, units=units)
        lines += block("", [*declared, *loop("i", len(units), fill)])
    if lookup := reader.inputs.levels:
        own = np.flatnonzero((encoding.kind == LEVEL) & np.isfinite(encoding.scale))
        owner = lookup.column.searchsorted(encoding.source[own])
        codes = [np.argmax(encoding.slots_of(encoding.source[e]) == e) for e in own]
        flags = ([0, 1] - encoding.mean[own, None]) / encoding.scale[own, None]
        declared = tables(
            place=own,
            owner=owner,
            mine=lookup.table[lookup.first[owner] + codes],
            flags=cast(flags, dtype),
        )
        fill = (
            "if (row[owner[i]] >= 0) z[place[i]] = flags[i][row[owner[i]] == mine[i]];"
        )
        lines += block("", [*declared, *loop("i", len(own), fill)])
    return lines


def _distance(whitening: Array) -> list[str]:
    """Set `most` to the Mahalanobis distance. Only each run's lower triangle is kept."""
    n_encoded, width = whitening.shape
    lower = whitening[np.arange(width) <= np.arange(n_encoded)[:, None] % width]
    head = f"for ({index_type(n_encoded)} a = i - i % {width}; a <= i; ++a)"
    entry = [*block(head, ["sum += ($T)whitening[k++] * z[a];"]), "most += sum * sum;"]
    return [
        *tables(whitening=lower),
        f"{index_type(len(lower))} k = 0;",
        *loop("i", n_encoded, "$T sum = 0;", *entry),
        "most = sqrt$f(most);",
    ]


def _cells(known: Novelty, encoding: Encoding, dtype: np.dtype) -> list[str]:
    """Raise `most` to the novelty of each raw cell."""
    counts = np.diff(encoding.offsets)
    first = encoding.source.searchsorted(np.arange(len(counts)))
    low = np.where(counts, 0, encoding.fence_low[first])
    high = np.where(counts, counts - 0.5, encoding.fence_high[first])
    declared = tables(
        centre=cast(known.centre, dtype),
        density=cast(1 / known.radius, dtype),
        sound=cast_limits(np.column_stack([low, high]), dtype),
        complete=(known.complete > 0).astype(np.uint8),
    )
    body = [
        "const $T v = x[i], out = fabs$f(v - centre[i]) * density[i];",
        "const int gap = complete[i] && !(v >= sound[i][0] && v <= sound[i][1]);",
        "if (out > most) most = out;",
        f"if (gap && most < {NEW_GAP:g}) most = {NEW_GAP:g};",
    ]
    return [*declared, *loop("i", len(counts), *body)]
