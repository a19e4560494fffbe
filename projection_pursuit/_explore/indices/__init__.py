"""The indices by name."""

from . import clusters, densities, fisher, moments
from .base import Index

INDICES: dict[str, type[Index]] = {
    "negentropy": moments.Negentropy,
    "entropy": densities.Entropy,
    "kurtosis": moments.Kurtosis,
    "min_kurtosis": moments.MinKurtosis,
    "skewness": moments.Skewness,
    "legendre": moments.Legendre,
    "holes": moments.Holes,
    "central_mass": moments.CentralMass,
    "fisher": fisher.Fisher,
    "kl": densities.KullbackLeibler,
    "clusters": clusters.Clusters,
}
