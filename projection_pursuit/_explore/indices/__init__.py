"""The indices by name."""

from .base import Index
from .clusters import Clusters
from .densities import Entropy, KullbackLeibler
from .fisher import Fisher
from .moments import (
    CentralMass,
    Holes,
    Kurtosis,
    Legendre,
    MinKurtosis,
    Negentropy,
    Skewness,
)

INDICES: dict[str, type[Index]] = {
    "negentropy": Negentropy,
    "entropy": Entropy,
    "kurtosis": Kurtosis,
    "min_kurtosis": MinKurtosis,
    "skewness": Skewness,
    "legendre": Legendre,
    "holes": Holes,
    "central_mass": CentralMass,
    "fisher": Fisher,
    "kl": KullbackLeibler,
    "clusters": Clusters,
}
