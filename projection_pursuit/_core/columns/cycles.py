"""From the cells of a date or a periodic column to the harmonics that they support."""

from collections.abc import Iterable

import numpy as np

from ..._model.encoding import wave
from ..._model.times import CALENDAR
from ..._utils.arrays import Array

#: A cycle has up to this many harmonics, and at most one for each so many rows. Curves and
#: the detail sharpen it. On whole hours, a curve of the fifth could mimic the first.
HARMONICS, ROWS_PER_HARMONIC = 4, 8
#: A cycle is told from a trend once the dates span this many of its periods.
LEAST_PERIODS = 1.5
#: A wave is an alias of the earlier ones if they leave less than this of its mean square.
ALIAS = 0.02

#: A period, and a harmonic as `Encoding` numbers it.
Wave = tuple[float, int]


def calendar_waves(cells: Array, n_rows: int) -> list[Wave]:
    """Return the waves of the cycles that these dates are close and long enough to show."""
    dates = np.unique(cells[cells == cells])
    if len(dates) < 3:
        return []
    step, span = np.diff(dates).min(), dates[-1] - dates[0]
    periods = [p for p in CALENDAR if 2 * step <= p <= span / LEAST_PERIODS]
    return _unaliased(dates, periods, n_rows, [dates - dates.mean()])


def periodic_waves(cells: Array, period: float, n_rows: int) -> list[Wave]:
    """Return the waves of a periodic column. The first two tell all its phases apart."""
    phases = np.unique(cells[cells == cells] % period)
    others = _unaliased(phases, [period], n_rows, []) if len(phases) else []
    return [(period, 1), (period, -1), *(w for w in others if abs(w[1]) > 1)]


def _unaliased(
    points: Array, periods: Iterable[float], n_rows: int, trends: list[Array]
) -> list[Wave]:
    """Keep each wave that is new at these points, by Gram-Schmidt orthogonalisation."""
    basis = np.array([v / np.linalg.norm(v) for v in (np.ones(len(points)), *trends)])
    highest, kept = np.clip(n_rows // ROWS_PER_HARMONIC, 1, HARMONICS), []
    for period in periods:
        for harmonic in np.outer(range(1, highest + 1), [1, -1]).ravel().tolist():
            values = wave(points, period, harmonic)
            left = values - (basis @ values) @ basis
            if np.mean(left**2) > ALIAS:
                kept.append((period, harmonic))
                basis = np.vstack([basis, left / np.linalg.norm(left)])
    return kept
