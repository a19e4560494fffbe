import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from fitted_models import classes, detailed, plant, searched, two_terms
from numpy.testing import assert_allclose
from problems import fit
from sklearn.compose import TransformedTargetRegressor

from projection_pursuit import ProjectionPursuitTransformer
from projection_pursuit.plotting import RidgeFunctionDisplay

draw = RidgeFunctionDisplay.from_estimator


def gaps(display, panel=0):
    """Return how far the points lie above the curve."""
    z, heights = np.asarray(display.scatters_[panel].get_offsets()).T
    return heights - np.interp(z, *display.lines_[panel].get_data())


def test_curves_residuals_and_rugs_are_the_models():
    model, X, y, _ = two_terms()
    display = draw(model, X, y)
    for j, (z, share) in enumerate(
        zip(model.transform(X).T, model.predict_terms(X).T, strict=True)
    ):
        grid, curve = display.lines_[j].get_data()
        margins = np.array([z.min() - grid[0], grid[-1] - z.max()]) / np.ptp(z)
        assert np.all((margins >= 0) & (margins <= 0.15 + 1e-9))
        assert_allclose(np.interp(z, grid, curve), share, atol=5e-3)
        assert_allclose(gaps(display, j), y - model.predict(X), atol=5e-3)
        marks = np.array(display.rugs_[j].get_segments())[:, 0, 0]
        assert len(marks) == 100
        assert np.abs(marks[:, None] - z).min(axis=1).max() < 1e-12
    assert display.axes_[0].get_ylim() == display.axes_[1].get_ylim()


def test_the_band_of_a_straight_fit_is_that_of_least_squares():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(400, 1))
    model = fit(X, X[:, 0] + rng.normal(size=400), r=1, fit_type="polyfit", degree=1)
    display = draw(model)
    z, heights = display.bands_[0].get_paths()[0].vertices.T
    margins = np.abs(heights - np.interp(z, *display.lines_[0].get_data()))
    assert_allclose(margins, 1.96 * np.abs(z - X.mean()) / np.sqrt(400), rtol=0.15)
    assert display.scatters_ == display.rugs_ == [None]


def test_binned_counts_show_a_shift_on_the_log_scale():
    X = two_terms()[1]
    model = fit(X, np.exp(X[:, 0] / 2), loss="poisson", r=1)
    display = draw(model, X, 1.1 * model.predict(X))
    assert_allclose(gaps(display), 0.1, atol=0.02)
    assert display.axes_[0].get_ylabel() == "Effect on log mean of y"


@pytest.mark.parametrize("labels", [("no", "yes"), ("a", "b", "c")])
def test_binned_labels_follow_the_curve_and_show_a_shift(labels):
    model, X, y = classes(*labels)
    display = draw(model, X, y, terms=0, output=labels[-1])
    assert display.axes_[0].get_ylabel().endswith(f"of {labels[-1]}")
    # With three classes, the projection may point to either end.
    way = np.sign(model.directions_[0, 0])
    assert way * np.corrcoef(display.scatters_[0].get_offsets().T)[0, 1] > 0.8
    assert abs(gaps(display).mean()) < 0.2
    more = np.where(np.arange(len(y)) % 3, y, labels[-1])
    assert gaps(draw(model, X, more, terms=0, output=labels[-1])).mean() > 0.5


def test_each_term_shows_the_output_that_it_moves_whatever_the_units():
    X = two_terms()[1]
    Y = np.column_stack([X[:, 0] ** 2, 1e6 * np.tanh(X[:, 1])])
    Y += 0.1 * Y.std(axis=0) * np.random.default_rng(0).normal(size=Y.shape)
    model = fit(X, Y, r=2)
    for ax, direction in zip(draw(model, X, Y).axes_, model.directions_, strict=True):
        assert ax.get_ylabel() == f"Effect on y[{direction.argmax()}]"
    errors = (Y - model.predict(X))[:, 0]
    assert_allclose(gaps(draw(model, X, Y, output=0)), errors, atol=5e-3)


def test_many_rows_and_wild_targets_stay_legible():
    model, X, y, _ = two_terms()
    X, y = np.tile(X, (100, 1)), np.tile(y, 100)
    y[::50] = 1e6
    display = draw(model, X, y)
    assert len(gaps(display)) == 1000
    assert np.median(np.abs(gaps(display))) < 0.2
    assert display.axes_[0].get_ylim()[1] < 20


def test_a_search_and_a_constant_model():
    display = draw(*searched())
    assert display.axes_[0].get_xlabel().split()[1] == "load"
    assert gaps(display).std() < 0.15
    X = two_terms()[1]
    display = draw(fit(X, np.ones(len(X))), X, np.ones(len(X)))
    assert display.axes_[0].get_title() == "Term 0 (flat)"
    assert not display.lines_[0].get_ydata().any()


def test_panels_take_given_axes_or_the_place_of_one():
    model = two_terms()[0]
    figure, (left, right) = plt.subplots(1, 2)
    display = draw(model, ax=[right, left])
    assert list(display.axes_) == [right, left]
    assert draw(model, terms=1, ax=left).axes_[0] is left
    display.plot(right)
    assert display.figure_ is figure
    assert figure.axes == [left, *display.axes_]
    assert all(ax.get_position().x0 > 0.5 for ax in display.axes_)
    with pytest.raises(ValueError, match="ax must hold 2 axes"):
        display.plot([left])
    with pytest.raises(ValueError, match="ax must be a subplot"):
        display.plot(figure.add_axes((0, 0, 1, 1)))


def test_bad_arguments_are_named():
    model, X, y, _ = two_terms()
    with pytest.raises(ValueError, match="y has 2 outputs"):
        draw(model, X, np.column_stack([y, y]))
    with pytest.raises(ValueError, match="subsample"):
        draw(model, X, subsample=0)
    with pytest.raises(ValueError, match=r"output must be one of \['yes'\]"):
        draw(classes("no", "yes")[0], output="no")
    with pytest.raises(TypeError, match="needs a regressor or a classifier"):
        draw(ProjectionPursuitTransformer(1, random_state=0).fit(X))


def test_partial_residuals_leave_out_what_the_detail_explains():
    model, X, y = detailed()
    assert model.predict_terms(X)[:, -1].std() > 0.05
    assert_allclose(gaps(draw(model, X, y, terms=0)), y - model.predict(X), atol=0.02)


@pytest.mark.parametrize("sign", [1, -1])
def test_a_term_of_one_column_is_drawn_in_its_units_without_its_gaps(sign):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"bar": 3 + np.exp(0.6 * rng.normal(size=600))})
    y = sign * np.log(X["bar"].to_numpy() - 3) + 0.05 * rng.normal(size=600)
    X.loc[::10, "bar"] = np.nan
    model = fit(X, y, r=1)
    display = draw(model, X, y)
    cells, curve = display.lines_[0].get_data()
    assert display.axes_[0].get_xlabel() == "bar"
    assert 2 < cells[0] <= X["bar"].min() < X["bar"].quantile(0.99) < cells[-1]
    assert_allclose(curve, model.predict_terms(pd.DataFrame({"bar": cells}))[:, 0])
    assert set(display.scatters_[0].get_offsets()[:, 0]) == set(X["bar"].dropna())


def test_a_term_of_one_category_is_drawn_by_its_levels():
    X, y = plant()
    X, y = X[["site"]], y - 2 * X["load"].to_numpy()
    display = draw(fit(X, y, r=1), X, y)
    names = [label.get_text() for label in display.axes_[0].get_xticklabels()]
    heights = display.lines_[0].get_ydata()
    assert names == ["east", "north", "west"]
    assert_allclose(heights - heights[0], [0, 1, 3], atol=0.05)


def test_a_step_is_drawn_as_a_step():
    rng = np.random.default_rng(0)
    X = rng.uniform(0, 100, size=(1000, 3))
    model = fit(X, (X[:, 1] > 70) + 0.05 * rng.normal(size=1000), detail=False)
    cells, curve = draw(model, terms=0).lines_[0].get_data()
    assert np.diff(np.interp([68.5, 71.5], cells, curve)) == pytest.approx(1, abs=0.1)
    assert model.summary().terms[0].shape == "rising, step"


def test_a_transformed_target_is_named_and_its_residuals_are_on_that_scale():
    inner, X, y, _ = two_terms()
    model = TransformedTargetRegressor(inner, func=np.log, inverse_func=np.exp)
    display = draw(model.fit(X, np.exp(y)), X, np.exp(y))
    assert display.axes_[0].get_ylabel() == "Effect on log(y)"
    assert_allclose(gaps(display), y - np.log(model.predict(X)), atol=5e-3)
