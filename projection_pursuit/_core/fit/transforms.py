"""The search for transforms: from raw blocks to an encoding, and a path on it.

Only the target can tell whether a long tail is a scale to undo, a faulty sensor or the
signal itself. Encodings of the whole table compete over the first terms.
"""

from collections.abc import Sequence

import numpy as np

from ..._model.encoding import Encoding
from ..columns.candidates import candidate_encodings
from ..columns.plain import TrainingSet
from ..columns.scaling import with_reach
from ..columns.working import Columns, working_columns
from ..losses import Loss
from ..rows.blocks import Block
from ..solver.objective import Objective
from ..solver.settings import Settings
from .stagewise import LUCK, PRICE, Path, begin, grow

#: Terms grown on each encoding before the best is chosen.
FIRST_TERMS = 2


def search(
    plain: Encoding,
    sample: Sequence[Block],
    table: TrainingSet,
    loss: Loss,
    settings: Settings,
) -> tuple[Columns, Path]:
    """Choose the columns' transforms on a raw `sample` of the table, and grow a path."""
    encodings, suspect = zip(*candidate_encodings(plain, table), strict=True)
    choices = [working_columns(encoding, sample, table) for encoding in encodings]
    rows = (columns.rows(sample, table.mapper) for columns in choices)
    paths = [grow(begin(Objective(r, loss, settings)), FIRST_TERMS) for r in rows]
    # Scores compare only under one scale of the loss. The first encoding wins a near tie.
    states, (first, scaled, *_) = [path[-1] for path in paths], paths[0][-1].objective
    scores = [s.on(s.objective._replace(loss=scaled)).score() for s in states]
    luck = LUCK / first.n
    prices = np.where(suspect, PRICE + luck, np.arange(len(paths)) * luck / 2)
    best = np.argmin(np.log(scores) + prices)
    columns, path = choices[best], paths[best]
    path = grow(path) if path[-1].n_terms >= FIRST_TERMS else path
    return columns._replace(encoding=with_reach(columns.encoding)), path
