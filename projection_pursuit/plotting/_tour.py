"""An animation from the principal components to the view that was found."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from .._core.rows.blocks import by_column
from .._explore.table import sphere
from .._explore.tour import from_principal_plane
from .._utils.arrays import Array
from .._utils.validation import check_number
from .._wrappers import unwrap
from ._biplot import draw_columns
from ._canvas import Axes, OnePanel
from ._choices import chosen_terms, sampled
from ._projections import ProjectionDisplay, colouring

#: Frames a second, and the frames for which each end of the tour is held.
RATE, HELD = 20, 12
#: The most standard deviations that are shown on each side of the centre.
FARTHEST = 5.0


@dataclass(eq=False, repr=False)
class TourDisplay(OnePanel):
    """A guided tour: the rows turn smoothly from their principal plane to a found view.

    It plays in a notebook, and :meth:`save` writes a GIF. Make one with
    :meth:`from_estimator`.

    Parameters
    ----------
    rows : ndarray of shape (n_rows, n_encoded_features)
        The standardised rows.
    frames : ndarray of shape (n_frames, 2, n_encoded_features)
        The weights of the horizontal and vertical projection at each step.
    feature_names : list of str or None, default=None
        The names of the encoded columns. Without them no column axes are drawn.
    target : ndarray of shape (n_rows,), default=None
        The rows' target or class.
    target_name : str or None, default="y"
        The name of a numeric target, or None if `target` holds classes.

    Attributes
    ----------
    animation_ : matplotlib FuncAnimation
        The animation. It plays only while it, or the display, is kept in a variable.
    figure_ : matplotlib Figure
        The figure.
    ax_ : matplotlib Axes
        The axes.
    artists_ : list of matplotlib artists
        The scatter of each class, or one of all rows.
    """

    rows: Array
    frames: Array
    feature_names: list[str] | None = None
    target: Array | None = None
    target_name: str | None = "y"
    _SIZE = 6.2, 5.0

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        X: ArrayLike,
        y: ArrayLike | None = None,
        *,
        terms: Sequence[int] = (0, 1),
        n_frames: int = 60,
        biplot: bool = True,
        feature_names: Sequence[str] | None = None,
        subsample: int | None = 2000,
        random_state: int | np.random.RandomState | None = 0,
        ax: "Axes | None" = None,
    ) -> Self:
        """Plan the tour, and animate it.

        Parameters
        ----------
        estimator : estimator
            A fitted `ProjectionPursuitTransformer` of two or more components, or a
            `Pipeline` or fitted search that holds one.
        X : array-like or data frame of shape (n_samples, n_features)
            The rows, whose standardised columns give the principal components.
        y : array-like of shape (n_samples,), default=None
            Classes or numbers that colour the rows. They do not steer the tour.
        terms : pair of int, default=(0, 1)
            The two components at which the tour ends.
        n_frames : int, default=60
            The number of steps, of which 20 play in a second.
        biplot : bool, default=True
            Whether to draw the axes of the leading columns.
        feature_names : sequence of str, default=None
            Names for the columns of `X`, in place of those seen in `fit`.
        subsample : int or None, default=2000
            The most rows to draw.
        random_state : int, RandomState instance or None, default=0
            Seeds the choice of rows.
        ax : matplotlib Axes, default=None
            Where to draw. By default a new figure.

        Returns
        -------
        TourDisplay
            The display. Each projection is scaled to unit variance.
        """
        inner = unwrap(estimator)
        model, names = inner.transformer("A tour"), inner.encoded_names(feature_names)
        if len(model.directions_) < 2:
            raise ValueError(
                "A tour needs a plane: fit with n_components of 2 or more."
            )
        shown = chosen_terms(inner, terms)
        if len(shown) != 2 or shown[0] == shown[1]:
            raise ValueError(f"terms must be two different components, got {terms!r}.")
        check_number(n_frames, "n_frames", Integral, min_val=2)
        search, given = model._revisit(inner.prepare(X), None, labelled=False)
        fitted = model._projection
        sphering = sphere(given, search, fitted.encoding).plain
        # It starts and stops gently.
        times = (1 - np.cos(np.linspace(0, np.pi, n_frames))) / 2
        frames = from_principal_plane(sphering, model.directions_[shown], times)
        variances = (frames @ sphering.axes.T) ** 2 @ sphering.variances
        frames /= np.sqrt(variances)[..., None]
        X, drawn = sampled(X, y, subsample, random_state)
        cells = model._read(inner.prepare(X), fitted).cells
        rows = fitted.encoding.encode(by_column(cells.T)).T
        colours = colouring(model, y, drawn, len(rows), 0)
        return cls(rows, frames, names if biplot else None, *colours).plot(ax)

    def _draw(self, ax: "Axes") -> None:
        from matplotlib.animation import FuncAnimation

        view, colours = self.rows @ self.frames[-1].T, (self.target, self.target_name)
        self._scatter = ProjectionDisplay(view, ["", ""], *colours).plot(ax)
        self.artists_ = self._scatter.artists_
        reach = 1.05 * max(np.abs(self.rows @ frame.T).max() for frame in self.frames)
        limits = -min(reach, FARTHEST), min(reach, FARTHEST)
        ax.set(xlim=limits, ylim=limits, xticks=[], yticks=[], aspect="equal")
        self._columns: list[Any] = []
        last = len(self.frames) - 1
        self.show_frame(last)
        steps = [*[0] * HELD, *range(1, last), *[last] * HELD]
        root: Any = ax.figure.figure  # That of a subfigure, or else itself.
        self.animation_ = FuncAnimation(
            root, self.show_frame, steps, interval=1000 / RATE
        )

    def show_frame(self, step: int) -> list[Any]:
        """Turn the rows to one step of the tour.

        Parameters
        ----------
        step : int
            A position in `frames`: 0 is the principal plane, and -1 the view.

        Returns
        -------
        list of matplotlib artists
            Those that changed.
        """
        frame = self.frames[step]
        projections = self.rows @ frame.T
        for artist, rows in zip(self.artists_, self._scatter._groups, strict=True):
            artist.set_offsets(projections[rows])
        while self._columns:
            self._columns.pop().remove()
        if self.feature_names is not None:
            arrows, labels = draw_columns(self.ax_, frame, self.feature_names)
            self._columns = arrows + labels
        ends = {0: "Principal components", len(self.frames) - 1: "Projection pursuit"}
        title = self.ax_.set_title(ends.get(step % len(self.frames), "Turning"))
        return [*self.artists_, *self._columns, title]

    def save(self, path: str | PathLike[str], *, dpi: float = 80) -> None:
        """Write the tour as a GIF. For video, use `animation_.save`.

        Parameters
        ----------
        path : str or path
            The file, whose name should end in ".gif".
        dpi : float, default=80
            Pixels for each inch of the figure.
        """
        self.animation_.save(Path(path), writer="pillow", dpi=dpi)

    def _repr_html_(self) -> str:
        return self.animation_.to_jshtml(default_mode="once")
