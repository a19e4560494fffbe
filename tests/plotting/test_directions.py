from itertools import pairwise

import matplotlib.pyplot as plt
import numpy as np
import pytest
from fitted_models import plant, searched, two_terms
from numpy.testing import assert_allclose
from problems import fit

from projection_pursuit import ProjectionPursuitTransformer
from projection_pursuit.inspection import bootstrap_directions
from projection_pursuit.plotting import plot_projection_directions


def bars(ax, lane=0):
    """Read a lane as a reader would: each bar, by the label at its height."""
    names = {tick.get_position()[1]: tick.get_text() for tick in ax.get_yticklabels()}
    return {names[round(bar.get_center()[1])]: bar for bar in ax.containers[lane]}


def intervals(ax, lane):
    lines = np.array(ax.collections[lane].get_segments())[:, :, 0]
    by_name = dict(zip(bars(ax), lines - ax.containers[lane][0].get_x(), strict=True))
    return np.array([by_name[name] for name in sorted(by_name)]).T


def test_bars_and_intervals_are_those_of_the_fit_or_the_bootstrap():
    model, X, y, _ = two_terms()
    _, given = plt.subplots()
    own = plot_projection_directions(model, list("abcdef"), given, 0.1)
    options = {"alpha": 0.1, "n_resamples": 60, "random_state": 0}
    resampled = plot_projection_directions(model, X=X, y=y, **options)
    found = bootstrap_directions(model, X, y, **options)
    assert own is given
    assert "90% posterior" in own.get_xlabel()
    assert "90% bootstrap" in resampled.get_xlabel()
    for j, term in enumerate(model.summary(list("abcdef"), max_features=None).terms):
        _, weights, errors, *_ = map(np.array, zip(*sorted(term.weights), strict=True))
        assert_allclose([bars(own, j)[name].get_width() for name in "abcdef"], weights)
        ends = weights + np.outer([-1.645, 1.645], errors)
        assert_allclose(intervals(own, j), ends, atol=1e-4)
        assert_allclose(intervals(resampled, j), [found.low[j], found.high[j]])


def test_each_bar_has_the_right_name_after_encoding_or_a_pipeline():
    X, y = plant()
    for model, west in (searched()[0], "site_west"), (fit(X, y, r=1), "site=west"):
        found = bars(plot_projection_directions(model, alpha=1e-4))
        assert found["load"].get_width() > 0.9
        assert 0.1 < found[west].get_width() < 0.4
        assert abs(found["idle"].get_width()) < 0.01
        assert found["idle"].get_alpha() < 1
        assert found["load"].get_alpha() is None


def test_many_columns_and_terms_stay_legible():
    X = np.random.default_rng(0).laplace(size=(120, 200))
    model = ProjectionPursuitTransformer(24, n_init=1, tol=0.1, random_state=0).fit(X)
    names = [
        f"a very long name that many columns share, number {k}" for k in range(200)
    ]
    ax = plot_projection_directions(model, names)
    assert "30 of 200 columns" in ax.get_xlabel()
    assert (len(ax.containers), len(ax.collections)) == (24, 0)
    for j, direction in enumerate(model.directions_):
        name, bar = max(bars(ax, j).items(), key=lambda item: item[1].get_width())
        assert name.endswith(f"number {direction.argmax()}")
        assert bar.get_width() == pytest.approx(direction.max())
    ax.figure.draw_without_rendering()
    for labels in ax.get_yticklabels(), ax.child_axes[0].get_xticklabels():
        boxes = [label.get_window_extent() for label in labels]
        assert not any(a.overlaps(b) for a, b in pairwise(boxes))


def test_flat_terms_are_left_out_or_empty():
    X = two_terms()[1]
    model = fit(X, X[:, 0], r=3)
    assert len(plot_projection_directions(model).containers) == 1
    ax = plot_projection_directions(model, terms=2)
    assert not any(bar.get_width() for bar in ax.containers[0])
    assert ax.child_axes[0].get_xticklabels()[0].get_text() == "Term 2\n(flat)"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"terms": [0, 2]}, "terms must be numbers from 0 to 1"),
        ({"terms": []}, "terms must be numbers"),
        ({"alpha": 0}, "alpha"),
        ({"kind": "pie"}, "kind"),
        ({"max_features": 0}, "max_features"),
        ({"feature_names": ["a"]}, "the 6 columns"),
        ({"y": [1]}, "without X"),
        ({"ax": "left"}, "ax must be one matplotlib Axes"),
    ],
)
def test_bad_arguments_are_named_and_leave_no_figure(options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        plot_projection_directions(two_terms()[0], **options)
    assert not plt.get_fignums()


@pytest.mark.parametrize("supervised", [True, False])
def test_a_spectrum_is_a_line_unless_its_columns_are_shuffled(supervised):
    rng = np.random.default_rng(0)
    bumps = np.exp(-(((np.arange(40) - np.arange(0, 41, 8)[:, None]) / 8) ** 2))
    spectra = rng.exponential(size=(150, 6)) @ bumps + 0.01 * rng.normal(size=(150, 40))
    for X, ordered in (spectra, True), (spectra[:, rng.permutation(40)], False):
        model = ProjectionPursuitTransformer(1, n_init=1, random_state=0)
        model = fit(X, spectra[:, 9], r=1) if supervised else model.fit(X)
        assert bool(plot_projection_directions(model).containers) != ordered
        (line,) = plot_projection_directions(model, kind="line").lines
        assert_allclose(line.get_ydata(), model.directions_[0])
