"""The search for transforms: from raw blocks to an encoding, and terms on it.

Only the target can tell whether a long tail is a scale to undo, a faulty sensor or the
signal itself. Encodings of the whole table compete over the first terms.
"""

from collections.abc import Sequence

import numpy as np

from ..._model.encoding import Encoding
from ..columns.candidates import candidate_encodings
from ..columns.scaling import with_reach
from ..columns.working import Columns, working_columns
from ..losses.base import Loss
from ..rows.blocks import Block
from ..rows.source import TrainingSet
from ..solver.objective import Objective
from ..solver.settings import Settings
from ..solver.state import State
from .stagewise import LUCK, PRICE, begin, grow

#: Terms grown on each encoding before the best is chosen.
FIRST_TERMS = 2


def search(
    plain: Encoding,
    sample: Sequence[Block],
    table: TrainingSet,
    loss: Loss,
    settings: Settings,
) -> tuple[Columns, State]:
    """Choose the columns' transforms on a raw `sample` of the table, and grow terms."""
    encodings, suspect = zip(*candidate_encodings(plain, table), strict=True)
    choices = [working_columns(encoding, sample, table) for encoding in encodings]
    rows = (columns.rows(sample, table.source.mapper) for columns in choices)
    states = [grow(begin(Objective(r, loss, settings)), FIRST_TERMS) for r in rows]
    # Scores compare only under one scale of the loss. The first encoding wins a near tie.
    first, scaled, *_ = states[0].objective
    scores = [s.on(s.objective._replace(loss=scaled)).score() for s in states]
    luck = LUCK / first.n
    prices = np.where(suspect, PRICE + luck, np.arange(len(states)) * luck / 2)
    best = np.argmin(np.log(scores) + prices)
    columns, state = choices[best], states[best]
    state = grow(state) if state.n_terms >= FIRST_TERMS else state
    return columns._replace(encoding=with_reach(columns.encoding)), state
