"""The rows, as seen along one or two directions."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import is_classifier, is_regressor

from .._explore.outliers import fences
from .._transformer import ProjectionPursuitTransformer
from .._utils.arrays import Array
from .._utils.validation import check_target
from .._wrappers import unwrap
from ._biplot import draw_columns
from ._canvas import Axes, OnePanel, verbatim
from ._choices import chosen_output, chosen_terms, sampled
from ._labels import short, summands, term_title, wrapped

#: The most colours that a reader can tell apart. Rarer classes share the last.
MAX_COLOURS = 19


@dataclass(eq=False, repr=False)
class ProjectionDisplay(OnePanel):
    """A scatter of two projections, coloured by the target or the class.

    One projection is drawn against a numeric target, or else as a histogram for each
    class. Make one with :meth:`from_estimator`.

    Parameters
    ----------
    projections : ndarray of shape (n_rows, 1) or (n_rows, 2)
        The rows' projections.
    labels : list of str
        A label for the axis of each projection.
    target : ndarray of shape (n_rows,), default=None
        The rows' target or class.
    target_name : str or None, default="y"
        The name of a numeric target, or None if `target` holds classes.
    weights : ndarray of shape (2, n_encoded_features), default=None
        The columns' weights in the two projections, which are drawn as arrows.
    feature_names : list of str, default=None
        The names of those columns.
    hide_outliers : bool, default=False
        Whether to leave rows out of view, and count them, where they would squash the rest.

    Attributes
    ----------
    figure_ : matplotlib Figure
        The figure.
    ax_ : matplotlib Axes
        The axes.
    artists_ : list of matplotlib artists
        The scatter or histogram of each class, or one of all rows.
    legend_ : matplotlib Legend or None
        The key to the classes.
    colorbar_ : matplotlib Colorbar or None
        The key to a numeric target.
    arrows_, arrow_labels_ : list of matplotlib Text
        The axes of the leading columns, longest first, and their names.
    """

    projections: Array
    labels: list[str]
    target: Array | None = None
    target_name: str | None = "y"
    _: KW_ONLY
    weights: Array | None = None
    feature_names: Sequence[str] | None = None
    hide_outliers: bool = False
    _SIZE = 6.8, 5.2

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        X: ArrayLike,
        y: ArrayLike | None = None,
        *,
        terms: int | Sequence[int] | None = None,
        output: int = 0,
        biplot: bool | None = None,
        feature_names: Sequence[str] | None = None,
        subsample: int | None = 5000,
        random_state: int | np.random.RandomState | None = 0,
        ax: "Axes | None" = None,
    ) -> Self:
        """Project the rows, and draw them.

        Parameters
        ----------
        estimator : estimator
            A fitted regressor, classifier or transformer of this package, or a
            `Pipeline` or fitted search that holds one.
        X : array-like or data frame of shape (n_samples, n_features)
            The rows.
        y : array-like of shape (n_samples,) or (n_samples, n_outputs), default=None
            Their target. For the transformer, text and up to 19 distinct numbers count
            as classes.
        terms : int or pair of int, default=None
            The one or two terms to show. By default the first two that are not flat.
        output : int, default=0
            The column of `y` to show.
        biplot : bool, default=None
            Whether to draw, over two projections, the way that a row moves as each of
            the leading columns rises. By default the transformer's views have these
            arrows, and a model's terms do not.
        feature_names : sequence of str, default=None
            Names for the columns of `X`, in place of those seen in `fit`.
        subsample : int or None, default=5000
            The most rows to draw.
        random_state : int, RandomState instance or None, default=0
            Seeds the choice of rows.
        ax : matplotlib Axes, default=None
            Where to draw. By default a new figure.

        Returns
        -------
        ProjectionDisplay
            The display, drawn.
        """
        inner = unwrap(estimator)
        ours, names = inner.estimator, inner.encoded_names(feature_names)
        shown = chosen_terms(inner, terms)
        if terms is not None and len(shown) > 2:
            raise ValueError(f"terms must be one or two terms, got {terms!r}.")
        shown = shown[:2]
        labels = [
            f"{term_title(inner, j)}\n{wrapped(summands(inner, j, names), 56, 1)}"
            for j in shown
        ]
        X, drawn = sampled(X, y, subsample, random_state)
        projections = np.asarray(ours.transform(inner.prepare(X)))[:, shown]
        explores = isinstance(ours, ProjectionPursuitTransformer)
        biplot = explores if biplot is None else biplot
        return cls(
            projections,
            labels,
            *colouring(ours, y, drawn, len(projections), output),
            weights=ours.directions_[shown] if biplot else None,
            feature_names=names,
            hide_outliers=explores and ours.get_params()["index"] == "clusters",
        ).plot(ax)

    def _draw(self, ax: "Axes") -> None:
        self.legend_: Any = None
        self.colorbar_: Any = None
        self._groups: list[Any] = [slice(None)]
        ylabel = self.labels[1] if len(self.labels) > 1 else "Rows"
        if self.target is None:
            self.artists_ = [self._draw_group(slice(None), "C0")]
        elif self.target_name is None:
            self._draw_classes(self.target)
        elif len(self.labels) == 1:
            ylabel = short(self.target_name)
            self.artists_ = [self._scatter(self.projections[:, 0], self.target)]
        else:
            # A few wild targets would leave all the others one colour.
            low, high = np.quantile(self.target, [0.02, 0.98])
            limits = {"vmin": low, "vmax": high} if high > low else {}
            dots = self._scatter(*self.projections.T, c=self.target, **limits)
            self.artists_ = [dots]
            self.colorbar_ = ax.figure.colorbar(dots, ax=ax, extend="both")
            verbatim(self.colorbar_.ax.set_ylabel(short(self.target_name)))
        verbatim(ax.set_xlabel(self.labels[0]), ax.set_ylabel(ylabel))
        self.arrows_: list[Any] = []
        self.arrow_labels_: list[Any] = []
        if len(self.labels) > 1 and self.hide_outliers:
            self._fit_the_bulk()
        if len(self.labels) > 1 and self.weights is not None:
            names = self.feature_names or [f"x{k}" for k in range(len(self.weights.T))]
            self.arrows_, self.arrow_labels_ = draw_columns(ax, self.weights, names)

    def _fit_the_bulk(self) -> None:
        low, high = fences(self.projections.T)
        inside = np.all((self.projections >= low.T) & (self.projections <= high.T), 1)
        if hidden := int(np.count_nonzero(~inside)):
            bulk = self.projections[inside]
            ends = np.array([bulk.min(axis=0), bulk.max(axis=0)])
            ends += np.outer([-0.05, 0.05], ends[1] - ends[0])
            self.ax_.set(xlim=ends[:, 0], ylim=ends[:, 1])
            note = f"{hidden} outlier{'s' * (hidden > 1)} out of view"
            self.ax_.set_title(note, loc="right", size="small", color="0.4")

    def _scatter(self, x: Array, y: Array, **style: Any) -> Any:
        size = np.clip(25_000 / len(self.projections), 6, 24)
        return self.ax_.scatter(x, y, s=size, alpha=0.8, linewidths=0, **style)

    def _draw_group(self, rows: Array | slice, colour: Any) -> Any:
        if len(self.labels) > 1:
            return self._scatter(*self.projections[rows].T, color=colour)
        z = self.projections[:, 0]
        edges = np.histogram_bin_edges(z, int(np.clip(len(z) ** 0.5, 10, 60)))
        counts = np.histogram(z[rows], edges)[0]
        return self.ax_.stairs(counts, edges, fill=True, color=colour, alpha=0.6)

    def _draw_classes(self, target: Array) -> None:
        from matplotlib import colormaps

        classes, codes = np.unique(target, return_inverse=True)
        room = MAX_COLOURS - (len(classes) > MAX_COLOURS)
        named = np.sort(np.argsort(-np.bincount(codes), kind="stable")[:room])
        groups = [codes == code for code in named]
        labels = [short(classes[code], 24) for code in named]
        if len(named) < len(classes):
            groups.append(~np.isin(codes, named))
            labels.append(f"{len(classes) - len(named)} others")
        # Strong colours first, then pale ones, and grey last.
        order = [i for i in (*range(0, 20, 2), *range(1, 20, 2)) if i not in (14, 15)]
        colours = map(tuple, colormaps["tab20"]([*order, 15]))
        self._groups = groups
        self.artists_ = list(map(self._draw_group, groups, colours))
        for artist, rows in zip(self.artists_, groups, strict=True):
            artist.set_zorder(2 - rows.mean())  # Rare classes lie on top.
        style: dict[str, Any] = {"frameon": False, "fontsize": "small"}
        style.update(loc="upper left", bbox_to_anchor=(1, 1))  # Beside the axes.
        # Labels are set afterwards, since a leading underscore would hide its entry.
        self.legend_ = self.ax_.legend(self.artists_, ["-"] * len(labels), **style)
        for text, label in zip(self.legend_.get_texts(), labels, strict=True):
            text.set_text(label)
            verbatim(text)
        if len(self.labels) > 1:
            for handle in self.legend_.legend_handles:
                handle.set_sizes([30])


def colouring(
    ours: Any, y: Any, drawn: Any, n_rows: int, output: int
) -> tuple[Array | None, str | None]:
    """Return the target of the `drawn` rows, and its name unless it holds classes."""
    if y is None:
        return None, "y"
    Y = check_target(ours, drawn, multi_output=True).reshape(n_rows, -1)
    k = chosen_output(output, list(range(Y.shape[1])))
    target = Y[:, k].astype(float) if is_regressor(ours) else Y[:, k].copy()
    numeric = is_regressor(ours) or (
        not is_classifier(ours)
        and target.dtype.kind in "iuf"
        and len(np.unique(target)) > MAX_COLOURS
    )
    name = getattr(y, "name", None)
    if not (isinstance(name, str) and name):
        name = "y" if Y.shape[1] == 1 else f"y[{k}]"
    return target, name if numeric else None
