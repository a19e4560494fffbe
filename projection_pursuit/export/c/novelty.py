"""The function that says how unlike the training rows a row is."""

import numpy as np

from ..._model.encoding import Encoding
from ..._model.novelty import NEWLY_MISSING, Novelty
from ..._model.plan import cast, cast_limits
from ..._model.reader import Reader
from ..._utils.arrays import Array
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
        varying = np.isfinite(encoding.scale)
        place = np.flatnonzero(encoding.mask(encoding.levels) & varying)
        owner = lookup.column.searchsorted(encoding.source[place])
        slots = map(encoding.levels.slots_of, encoding.source[place])
        codes = [np.argmax(run == e) for run, e in zip(slots, place, strict=True)]
        flags = ([0, 1] - encoding.mean[place, None]) / encoding.scale[place, None]
        declared = tables(
            place=place,
            owner=owner,
            mine=lookup.table[lookup.first[owner] + codes],
            flags=cast(flags, dtype),
        )
        fill = (
            "if (row[owner[i]] >= 0) z[place[i]] = flags[i][row[owner[i]] == mine[i]];"
        )
        lines += block("", [*declared, *loop("i", len(place), fill)])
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
    counts, ends = encoding.n_categories, np.full((len(known.centre), 2), np.inf)
    ends[:, 0] = np.where(counts, 0, -np.inf)
    ends[counts > 0, 1] = counts[counts > 0] - 0.5
    for kind in encoding.waves, encoding.numbers:
        ends[kind.source] = np.column_stack([kind.fence_low, kind.fence_high])
    # A centre far from 0, such as a date's, has more digits than one float holds.
    centre = cast(known.centre, dtype)
    declared = tables(
        centre=np.column_stack([centre, cast(known.centre - centre, dtype)]),
        density=cast(1 / known.radius, dtype),
        sound=cast_limits(ends, dtype),
        complete=(known.complete > 0).astype(np.uint8),
    )
    body = [
        "const $T v = x[i], out = fabs$f(v - centre[i][0] - centre[i][1]) * density[i];",
        "const int lost = complete[i] && !(v >= sound[i][0] && v <= sound[i][1]);",
        "if (out > most) most = out;",
        f"if (lost && most < {NEWLY_MISSING:g}) most = {NEWLY_MISSING:g};",
    ]
    return [*declared, *loop("i", len(counts), *body)]
