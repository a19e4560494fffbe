"""From the cells of a date or a periodic column to the harmonics that they support."""

import numpy as np

from ..._model.kinds.fenced import wave
from ..._model.times import CALENDAR
from ..._utils.arrays import Array

#: A cycle has up to this many harmonics, and at most one for each so many rows. Curves and
#: the detail sharpen it. On whole hours, a curve of the fifth could mimic the first.
HARMONICS, ROWS_PER_HARMONIC = 4, 8
#: A cycle is told from a trend once the dates span this many of its periods.
LEAST_PERIODS = 1.5
#: A wave is an alias of the earlier ones if they leave less than this of its mean square.
ALIAS = 0.02

#: A period, and a harmonic as `Waves` numbers it.
Wave = tuple[float, int]


def calendar_waves(dates: Array, n_rows: int) -> list[Wave]:
    """Return the waves of the cycles that dates are close and long enough to show."""
    step, span = np.diff(dates).min(initial=np.inf), np.diff(dates).sum()
    periods = [p for p in CALENDAR if 2 * step <= p <= span / LEAST_PERIODS]
    return _unaliased(dates, periods, n_rows, degree=1)


def periodic_waves(cells: Array, period: float, n_rows: int) -> list[Wave]:
    """Return the waves of a periodic column. The first two tell all its phases apart."""
    phases = np.unique(cells[cells == cells] % period)
    others = _unaliased(phases, [period], n_rows, degree=0)
    return [(period, 1), (period, -1), *(w for w in others if abs(w[1]) > 1)]


def _unaliased(
    points: Array, periods: list[float], n_rows: int, degree: int
) -> list[Wave]:
    """Keep each wave that is new at these points, beside a polynomial (Gram-Schmidt)."""
    basis = np.linalg.qr(np.vander(points - points[:1], degree + 1))[0].T
    highest, kept = np.clip(n_rows // ROWS_PER_HARMONIC, 1, HARMONICS), []
    for period in periods:
        for harmonic in np.outer(range(1, highest + 1), [1, -1]).ravel().tolist():
            values = wave(points, period, harmonic)
            left = values - (basis @ values) @ basis
            if left @ left > ALIAS * len(points):
                kept.append((period, harmonic))
                basis = np.vstack([basis, left / np.linalg.norm(left)])
    return kept
