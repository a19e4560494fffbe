"""Simulated problems whose true structure is known."""

from collections.abc import Callable
from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.utils import check_random_state, check_scalar

from ._utils.arrays import Array
from ._utils.validation import check_option

__all__ = ["make_bearing_sensors", "make_hwang", "make_ridge_regression"]

_RIDGE_CURVES: tuple[Callable[[Array], Array], ...] = (
    lambda z: np.sin(2 * z),
    lambda z: z**2 / 2,
    lambda z: np.tanh(3 * z),
)


def make_ridge_regression(
    n_samples: int = 500,
    n_features: int = 12,
    *,
    n_terms: int = 3,
    noise: float = 0.2,
    return_directions: bool = False,
    random_state: int | np.random.RandomState | None = None,
) -> tuple[Array, ...]:
    """Simulate a sum of curves along random directions.

    The columns are independent standard normals, and with ``z = X @ directions.T``
    the target is ``sin(2 z1) + z2**2 / 2 + tanh(3 z3)`` plus normal noise.

    Parameters
    ----------
    n_samples : int, default=500
        Number of rows.
    n_features : int, default=12
        Number of columns.
    n_terms : int, default=3
        Number of terms. Beyond three, the same curves repeat on new directions.
    noise : float, default=0.2
        Standard deviation of the noise. It does not affect `X` or the directions,
        so the same seed with ``noise=0`` gives the noiseless target.
    return_directions : bool, default=False
        Whether to return the planted directions too.
    random_state : int, RandomState or None, default=None
        Seed. The directions do not depend on `n_samples`.

    Returns
    -------
    X : ndarray of shape (n_samples, n_features)
        The rows.
    y : ndarray of shape (n_samples,)
        The target.
    directions : ndarray of shape (n_terms, n_features)
        Unit rows. Only if `return_directions` is true.
    """
    check_scalar(n_samples, "n_samples", Integral, min_val=1)
    check_scalar(n_features, "n_features", Integral, min_val=1)
    check_scalar(n_terms, "n_terms", Integral, min_val=1)
    check_scalar(noise, "noise", Real, min_val=0)
    rng = check_random_state(random_state)
    directions = rng.standard_normal((n_terms, n_features))
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    X = rng.standard_normal((n_samples, n_features))
    y = noise * rng.standard_normal(n_samples)
    for j, direction in enumerate(directions):
        y += _RIDGE_CURVES[j % len(_RIDGE_CURVES)](X @ direction)
    return (X, y, directions) if return_directions else (X, y)


_HWANG_SURFACES = "interaction", "radial", "harmonic", "additive", "complicated"


def _hwang_surface(name: str, x1: Array, x2: Array) -> Array:
    u, v = x1 - 0.5, x2 - 0.5
    if name == "interaction":
        return 10.391 * ((x1 - 0.4) * (x2 - 0.6) + 0.36)
    if name == "radial":
        return 24.234 * (u**2 + v**2) * (0.75 - (u**2 + v**2))
    if name == "harmonic":
        return 42.659 * (0.1 + u * (0.05 + u**4 - 10 * u**2 * v**2 + 5 * v**4))
    if name == "additive":
        first = 1.5 * (1 - x1) + np.exp(2 * u) * np.sin(3 * np.pi * (x1 - 0.6) ** 2)
        return 1.3356 * (first + np.exp(3 * v) * np.sin(4 * np.pi * (x2 - 0.9) ** 2))
    first = np.exp(x1) * np.sin(13 * (x1 - 0.6) ** 2)
    return 1.9 * (1.35 + first * np.exp(-x2) * np.sin(7 * x2))


def make_hwang(
    function: str = "interaction",
    n_samples: int = 225,
    *,
    noise: float = 0.0,
    grid: bool = False,
    random_state: int | np.random.RandomState | None = None,
) -> tuple[Array, Array]:
    """Sample one of five test surfaces on the unit square.

    The surfaces are those of Hwang, Lay, Maechler, Martin and Schimert (1994).
    Each has a standard deviation of about 1.

    Parameters
    ----------
    function : str, default="interaction"
        "interaction", "radial", "harmonic", "additive" or "complicated".
    n_samples : int, default=225
        Number of rows.
    noise : float, default=0.0
        Standard deviation of the normal noise. The study used 0 and 0.25.
    grid : bool, default=False
        If true, the rows are the cell centres of a square grid, and `n_samples`
        must be a square. The study tested on 10,000. Otherwise they are uniform.
    random_state : int, RandomState or None, default=None
        Seed.

    Returns
    -------
    X : ndarray of shape (n_samples, 2)
        The rows.
    y : ndarray of shape (n_samples,)
        The target.
    """
    check_option(function, "function", _HWANG_SURFACES)
    check_scalar(n_samples, "n_samples", Integral, min_val=1)
    check_scalar(noise, "noise", Real, min_val=0)
    rng = check_random_state(random_state)
    if grid:
        side = round(n_samples**0.5)
        if side**2 != n_samples:
            raise ValueError(f"n_samples must be a square for a grid, got {n_samples}.")
        centres = (np.arange(side) + 0.5) / side
        X = np.column_stack([np.repeat(centres, side), np.tile(centres, side)])
    else:
        X = rng.uniform(size=(n_samples, 2))
    return X, _hwang_surface(function, *X.T) + noise * rng.standard_normal(n_samples)


#: Each sensor's usual reading and spread, its response to the speed, load and weather,
#: and its weight in the spalling, overheating and lubrication directions.
_SENSORS = {
    "shaft_speed_rpm": (1480, 120, (0.9, 0.0, 0.0), (0, 0, 1)),
    "radial_load_kn": (12, 2, (0.0, 0.9, 0.0), (-1, 0, -1)),
    "motor_current_a": (38, 4, (0.4, 0.7, 0.0), (0, 0, 0)),
    "ambient_temp_c": (21, 5, (0.0, 0.0, 0.9), (0, -2, 0)),
    "housing_temp_c": (58, 7, (0.3, 0.3, 0.5), (0, 3, 0)),
    "oil_temp_c": (49, 6, (0.3, 0.2, 0.5), (0, 1, -1)),
    "oil_pressure_bar": (3.2, 0.4, (0.4, 0.0, -0.3), (0, 0, 2)),
    "vibration_rms_mm_s": (2.8, 0.6, (0.5, 0.3, 0.0), (3, 0, 0)),
    "vibration_kurtosis": (3.6, 0.4, (0.0, 0.1, 0.0), (2, 0, 0)),
    "acoustic_db": (74, 4, (0.5, 0.2, 0.0), (1, 0, 0)),
    "humidity_pct": (50, 9, (0.0, 0.0, -0.5), (0, 0, 0)),
    "supply_voltage_v": (400, 5, (0.0, -0.2, 0.0), (0, 0, 0)),
}


def make_bearing_sensors(
    n_samples: int = 400,
    *,
    target: str = "life",
    noise: float = 0.3,
    as_frame: bool = False,
    return_directions: bool = False,
    random_state: int | np.random.RandomState | None = None,
) -> tuple[Any, ...]:
    """Simulate twelve sensors on a wearing bearing. No real machine was measured.

    Speed, load and weather move the sensors together. Wear is the sum of three curves:
    spalling, which grows past a level of vibration; overheating, which saturates; and
    lubrication, which harms when it is too low or too high. The true model is thus of
    the kind that this package fits, so it shows how to use it, not how it ranks.

    Parameters
    ----------
    n_samples : int, default=400
        Number of rows.
    target : {"life", "fault"}, default="life"
        Remaining life in hours, or 1 for the most worn ninth of the rows and else 0.
    noise : float, default=0.3
        Standard deviation of the wear that no sensor sees. The rest has about 1.
    as_frame : bool, default=False
        Whether `X` is a pandas DataFrame, with the sensors' names and units.
    return_directions : bool, default=False
        Whether to return the planted directions too.
    random_state : int, RandomState or None, default=None
        Seed.

    Returns
    -------
    X : ndarray or DataFrame of shape (n_samples, 12)
        The readings.
    y : ndarray of shape (n_samples,)
        The target.
    directions : ndarray of shape (3, 12)
        Unit rows in standardised units. Only if `return_directions` is true.
    """
    check_option(target, "target", ("life", "fault"))
    check_scalar(n_samples, "n_samples", Integral, min_val=1)
    check_scalar(noise, "noise", Real, min_val=0)
    rng = check_random_state(random_state)
    fields = zip(*_SENSORS.values(), strict=True)
    usual, spread, responses, weights = map(np.array, fields)
    unshared = np.sqrt(1 - np.sum(responses**2, axis=1))
    mixing = np.vstack([responses.T, np.diag(unshared)])
    standardised = rng.standard_normal((n_samples, len(mixing))) @ mixing
    directions = weights.T / np.linalg.norm(weights, axis=0)[:, None]
    deviations = np.linalg.norm(mixing @ directions.T, axis=0)
    spalling, heat, film = (standardised @ directions.T / deviations).T
    wear = 0.6 * np.logaddexp(0, 2 * spalling) + 0.5 * np.tanh(1.5 * heat)
    wear += 0.4 * film**2
    wear += noise * rng.standard_normal(n_samples)
    if target == "life":
        y = 9000 * np.exp(-wear / 3)
    else:
        y = (wear > np.quantile(wear, 8 / 9)).astype(int)
    X = usual + spread * standardised
    if as_frame:
        import pandas as pd  # Only this option needs it.

        X = pd.DataFrame(X, columns=list(_SENSORS))
    return (X, y, directions) if return_directions else (X, y)
