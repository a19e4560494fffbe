import numpy as np
import pytest

from projection_pursuit._summary.shapes import shape

z = np.linspace(-3, 3, 61)


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (z, "rising, straight"),
        (-np.tanh(2 * z), "falling, S-shaped"),
        (np.exp(z), "rising, steepening"),
        (np.exp(-z), "falling, levelling off"),
        (1.0 * (z > 1), "rising, step"),
        (z**3, "rising"),
        (z**2, "valley"),
        (np.exp(-(z**2)), "peak"),
        (np.sin(2 * z), "wavy, 4 turns"),
    ],
)
def test_exact_curves(values, expected):
    assert shape(values, 0 * z) == expected


def test_what_the_errors_could_explain_is_not_reported():
    hooked = np.where(z < 2, z, 6 - 2 * z)
    assert shape(hooked, 0 * z) == "peak"
    assert shape(hooked, np.where(z < 2, 0.0, 4.0)) == "rising, straight"
    assert shape(np.sin(z), 2 + 0 * z) == "unclear"
