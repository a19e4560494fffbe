"""The loss as the fit went on."""

from typing import Any, Self

import numpy as np

from .._utils.arrays import Array
from .._wrappers import unwrap
from ._canvas import Axes, OnePanel

#: Labels of the number of terms are at least this share of the axis apart.
LABEL_GAP = 0.035


class TrainingDisplay(OnePanel):
    """The penalised loss after each backfitting sweep, by the number of terms.

    A large table is fitted on growing samples, whose losses do not compare, so each
    sample has a line of its own. Make one with :meth:`from_estimator`.

    Parameters
    ----------
    loss : ndarray of shape (n_iter,)
        The estimator's `loss_curve_`.
    n_terms : ndarray of shape (n_iter,)
        The number of terms in each sweep.
    n_rows : ndarray of shape (n_iter,)
        The number of rows in each sweep.

    Attributes
    ----------
    figure_ : matplotlib Figure
        The figure.
    ax_ : matplotlib Axes
        The axes.
    lines_ : list of matplotlib Line2D
        One for each sample of the rows.
    terms_axis_ : matplotlib SecondaryAxis
        The upper axis, which gives the number of terms.
    """

    _SIZE = 6.8, 4.2

    def __init__(self, loss: Array, n_terms: Array, n_rows: Array) -> None:
        self.loss = loss
        self.n_terms = n_terms
        self.n_rows = n_rows

    @classmethod
    def from_estimator(cls, estimator: Any, *, ax: "Axes | None" = None) -> Self:
        """Read the history of a fit, and draw it.

        Parameters
        ----------
        estimator : estimator
            A fitted regressor or classifier of this package, or a `Pipeline` or fitted
            search that holds one.
        ax : matplotlib Axes, default=None
            Where to draw. By default a new figure.

        Returns
        -------
        TrainingDisplay
            The display, drawn.
        """
        ours = unwrap(estimator).supervised(cls.__name__)
        sizes = [(sweep.n_terms, sweep.n_rows) for sweep in ours._fitted.history]
        return cls(ours.loss_curve_, *np.transpose(sizes)).plot(ax)

    def _draw(self, ax: "Axes") -> None:
        from matplotlib.ticker import MaxNLocator

        count = len(self.loss)
        self.lines_ = []
        for n_rows in dict.fromkeys(self.n_rows.tolist()):
            sweeps = np.flatnonzero(self.n_rows == n_rows)
            label = f"{n_rows:,} rows"
            self.lines_ += ax.plot(sweeps + 1, self.loss[sweeps], ".-", label=label)
        if len(self.lines_) > 1:
            ax.legend(handles=self.lines_)
        if self.loss.max() > 100 * self.loss.min() > 0:
            ax.set_yscale("log")
            ax.yaxis.set_major_formatter("{x:g}")
            ax.tick_params(which="minor", labelleft=False)
        ax.set(xlabel="Sweep", ylabel="Best penalised loss", xlim=(0.5, count + 0.5))
        ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))

        starts = np.flatnonzero(np.diff(self.n_terms, prepend=-1))
        edges, labels, last = np.append(starts, count) + 0.5, {}, -np.inf
        for i, start in enumerate(starts):
            if i % 2:
                ax.axvspan(edges[i], edges[i + 1], color="0.5", alpha=0.1, linewidth=0)
            if (middle := edges[i : i + 2].mean()) - last > LABEL_GAP * count:
                labels[middle], last = str(self.n_terms[start]), middle
        self.terms_axis_ = ax.secondary_xaxis("top")
        self.terms_axis_.set_xticks(list(labels), list(labels.values()))
        self.terms_axis_.set_xlabel("Terms")
        self.terms_axis_.tick_params(length=0)
