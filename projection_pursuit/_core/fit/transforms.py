"""The search for transforms: from raw blocks to an encoding, and a path on it.

Only the target can tell whether a long tail is a scale to undo, a faulty sensor or the
signal itself. Encodings of the whole table compete over the first terms.
"""

from collections.abc import Sequence

from ..._model.encoding import Encoding
from ..columns.candidates import candidate_encodings
from ..columns.plain import Table
from ..columns.scaling import with_reach
from ..columns.working import Columns, working_columns
from ..losses import Loss
from ..rows.blocks import Block
from ..solver.objective import Objective
from ..solver.settings import Settings
from .criterion import best_encoding
from .stagewise import Path, begin, grow, settle

#: Terms grown on each encoding before the best is chosen.
FIRST_TERMS = 2


def search(
    plain: Encoding,
    sample: Sequence[Block],
    table: Table,
    loss: Loss,
    settings: Settings,
) -> tuple[Columns, Path]:
    """Choose the columns' transforms on a raw `sample` of the table, and grow a path."""
    candidates = list(candidate_encodings(plain, table))
    choices = [working_columns(c.encoding, sample, table) for c in candidates]
    objectives = [
        Objective(c.rows(sample, table.mapper), loss, settings) for c in choices
    ]
    paths = [grow(begin(objective), FIRST_TERMS) for objective in objectives]
    best = best_encoding(candidates, [path[-1] for path in paths]) if paths[1:] else 0
    columns, path = choices[best], paths[best]
    if path[-1].n_terms > FIRST_TERMS:
        path = settle(path)  # Or the next term would get credit for settling these.
    if path[-1].n_terms >= FIRST_TERMS:
        path = grow(path)
    return columns._replace(encoding=with_reach(columns.encoding)), path
