import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import polars as pl
import pytest
from fitted_models import classes, searched, two_terms
from numpy.testing import assert_allclose, assert_array_equal

from projection_pursuit import ProjectionPursuitTransformer
from projection_pursuit.plotting import ProjectionDisplay

draw = ProjectionDisplay.from_estimator


def key(display):
    return [text.get_text() for text in display.legend_.get_texts()]


def test_a_numeric_target_colours_the_projections():
    model, X, y, _ = two_terms()
    _, ax = plt.subplots()
    display = draw(model, X, pd.Series(y, name="life"), terms=(1, 0), ax=ax)
    assert display.ax_ is ax
    assert_allclose(display.artists_[0].get_offsets(), model.transform(X)[:, ::-1])
    assert_array_equal(display.artists_[0].get_array(), y)
    assert ax.get_xlabel().startswith("Term 1")
    assert display.colorbar_.ax.get_ylabel() == "life"
    display = draw(model, X, np.column_stack([y, -y]), output=1)
    assert_array_equal(display.artists_[0].get_array(), -y)


def test_one_projection_of_a_search_is_drawn_against_the_target():
    search, X, y = searched()
    points = draw(search, X, y).artists_[0].get_offsets()
    assert_allclose(points, np.column_stack([search.best_estimator_.transform(X), y]))


def test_one_projection_of_classes_is_a_histogram_of_each():
    model, X, y = classes("$no^$", "_yes")
    display = draw(model, X, y, terms=0)
    display.figure_.draw_without_rendering()
    assert key(display) == ["$no^$", "_yes"]
    for label, stairs in zip(key(display), display.artists_, strict=True):
        counts, edges, _ = stairs.get_data()
        own = model.transform(X)[y == label, 0]
        assert_array_equal(counts, np.histogram(own, edges)[0])


def test_the_transformer_tells_classes_from_numbers_and_pools_rare_ones():
    _, X, y, _ = two_terms()
    views = ProjectionPursuitTransformer(random_state=0).fit(X)
    Z = views.transform(X)
    assert_allclose(draw(views, X).artists_[0].get_offsets(), Z)
    assert draw(views, X, y).legend_ is None
    assert key(draw(views, X, 3 + 4 * (y > 0))) == ["3", "7"]
    labels = np.array([f"c{i:03}" if i < 50 else "main" for i in range(len(X))])
    display = draw(views, X, labels)
    assert key(display)[-2:] == ["main", "33 others"]
    assert_allclose(display.artists_[-2].get_offsets(), Z[50:])
    assert len({tuple(a.get_facecolor()[0]) for a in display.artists_}) == 19
    assert display.artists_[0].get_zorder() > display.artists_[-2].get_zorder()


@pytest.mark.parametrize("kind", ["list", "pandas", "polars"])
def test_a_subsample_keeps_rows_and_targets_paired(kind):
    X = two_terms()[1]
    frame = pd.DataFrame(X, columns=list("abcdef"), index=np.arange(len(X))[::-1])
    table, column = {
        "list": (X.tolist(), list),
        "pandas": (frame, pd.Series),
        "polars": (pl.DataFrame(X, list("abcdef")), pl.Series),
    }[kind]
    views = ProjectionPursuitTransformer(random_state=0).fit(table)
    y = column(views.transform(table)[:, 0])
    (scatter,) = draw(views, table, y, subsample=50).artists_
    assert_allclose(scatter.get_offsets()[:, 0], scatter.get_array())
    assert len(draw(views, table, subsample=50).projections) == 50


def test_bad_arguments_are_named():
    model, X, y, _ = two_terms()
    with pytest.raises(ValueError, match="one or two terms"):
        draw(model, X, terms=[0, 1, 0])
    with pytest.raises(ValueError, match="inconsistent numbers"):
        draw(model, X, y[1:])


def test_an_arrow_shows_how_a_row_moves_as_its_column_rises():
    X = pd.DataFrame(two_terms()[1], columns=["$a^$", *"bcdef"])
    views = ProjectionPursuitTransformer(random_state=0).fit(X)
    display = draw(views, X)
    display.figure_.draw_without_rendering()
    names = [label.get_text() for label in display.arrow_labels_]
    moves = [
        views.transform(X.assign(**{name: X[name] + X[name].std()}))[0]
        - views.transform(X)[0]
        for name in names
    ]
    factors = np.array([arrow.xy for arrow in display.arrows_]) / moves
    assert len(names) > 2
    assert_allclose(factors, abs(factors[0, 0]))
    boxes = [label.get_window_extent() for label in display.arrow_labels_]
    assert all(box.count_overlaps(boxes) == 1 for box in boxes)
    assert not draw(views, X, biplot=False).arrows_
    assert not draw(views, X, terms=0).arrows_


def test_a_model_has_arrows_on_request():
    model, X, _, _ = two_terms()
    assert not draw(model, X).arrows_
    assert draw(model, X, biplot=True).arrows_


@pytest.mark.parametrize(("index", "hidden"), [("clusters", True), ("kurtosis", False)])
def test_outliers_are_out_of_view_unless_they_are_sought(index, hidden):
    X = two_terms()[1].copy()
    X[:2] = 1e4
    views = ProjectionPursuitTransformer(index=index, random_state=0).fit(X)
    display = draw(views, X)
    low, high = display.ax_.get_xlim()
    z = display.projections[:, 0]
    assert np.sum((z < low) | (z > high)) == 2 * hidden
    assert display.ax_.get_title("right") == "2 outliers out of view" * hidden


def test_a_biplot_names_dates_and_ranks():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "when": pd.to_datetime(rng.integers(10**4, size=99), unit="D"),
            "size": pd.Categorical(rng.choice(list("sml"), 99), list("sml"), True),
        }
    )
    model = ProjectionPursuitTransformer(3, random_state=0).fit(frame)
    along_time = np.argsort(-np.abs(model.directions_[:, 0]))[[0, 2]].tolist()
    display = ProjectionDisplay.from_estimator(model, frame, terms=along_time)
    names = {label.get_text() for label in display.arrow_labels_}
    assert {"when"} < names <= {"when", "size=l", "size=m", "size=s", "size=(rank)"}
