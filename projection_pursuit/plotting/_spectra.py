"""Weights of many ordered columns, as lines."""

import numpy as np

from .._transformer import ProjectionPursuitTransformer
from .._utils.arrays import Array
from .._wrappers import Ours
from ._canvas import Axes, verbatim
from ._labels import short

#: The columns that are named along the axis.
N_TICKS = 8


def is_ordered(estimator: Ours) -> bool:
    """Say whether each column's covariances are much like those of the next.

    In no order, von Neumann's ratio of squared steps to squared deviations is about 2.
    """
    if isinstance(estimator, ProjectionPursuitTransformer):
        profiles = estimator._projection.loadings
    elif (novelty := estimator._fitted.novelty) is not None:
        width = novelty.whitening.shape[1]
        root = np.linalg.pinv(novelty.whitening[:width].astype(float))
        # These covariances are off the diagonal, which holds a ridge.
        profiles = root[: width // 2] @ root[width // 2 :].T
    else:
        return False
    deviations = profiles - profiles.mean(axis=1, keepdims=True)
    return bool(np.sum(np.diff(profiles) ** 2) < 0.5 * np.sum(deviations**2))


def draw_lines(
    ax: "Axes", weights: Array, ends: Array, titles: list[str], names: list[str]
) -> None:
    """Draw weights (terms, columns) and any intervals in lanes, on one scale."""
    reach = max(np.abs(weights).max(), np.abs(ends).max(initial=0))
    reach, columns = 1.1 * reach or 1.0, np.arange(len(names))
    centres = -2 * reach * np.arange(len(weights))
    for j, centre in enumerate(centres):
        ax.plot(columns, centre + weights[j], color=f"C{j}", linewidth=1.2)
        if len(ends):
            low, high = centre + ends[:, j]
            ax.fill_between(columns, low, high, color=f"C{j}", alpha=0.25, linewidth=0)
    ax.hlines(centres, 0, columns[-1], color="0.4", linewidth=0.6)
    step = float(f"{0.55 * reach:.1g}")
    scale = [f"{-step:g}", "0", f"{step:g}"] * len(centres)
    ax.set_yticks(np.add.outer(centres, [-step, 0, step]).ravel(), scale, size="small")
    ticks = np.unique(np.linspace(0, columns[-1], N_TICKS).round().astype(int))
    ax.set_xticks(ticks, [short(names[k], 12) for k in ticks], size="small")
    ax.set(xlabel="Column", ylim=(centres[-1] - reach, reach))
    ax.margins(x=0)
    verbatim(*ax.get_xticklabels())
    side = ax.secondary_yaxis("right")
    side.set_yticks(centres, titles)
    side.tick_params(length=0)
