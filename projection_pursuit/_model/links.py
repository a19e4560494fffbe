"""Links: from eta to what an estimator predicts."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import expit, softmax

from .._utils.arrays import Array


class Link(NamedTuple):
    """A link's inverse `mean` of eta (outputs, rows), and each mean's slope in its eta."""

    mean: Callable[[Array], Array]
    slope: Callable[[Array], Array]
    #: The most that trends may add to eta beyond the data.
    most_trend: float = np.inf


def _softmax(eta: Array) -> Array:
    return softmax(eta, axis=0)


LINKS = {
    "identity": Link(lambda eta: eta, np.ones_like),
    "log": Link(np.exp, np.exp, np.log(10)),
    "logit": Link(expit, lambda eta: expit(eta) * expit(-eta)),
    "softmax": Link(_softmax, lambda eta: _softmax(eta) * (1 - _softmax(eta))),
}
