import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from projection_pursuit import ProjectionPursuitClassifier, ProjectionPursuitRegressor
from projection_pursuit.inspection import effects
from projection_pursuit.plotting import EffectDisplay

rng = np.random.default_rng(0)
X = pd.DataFrame(rng.normal(size=(600, 3)), columns=["$a$", "b", "c"])
X["site"], X["one"] = rng.choice(["$x$", "y", "z"], 600), 1.0
X["day"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(
    rng.integers(400, size=600), "D"
)
y = 3 * X["$a$"] + X.b * (X.c + 1) + (X.site == "y") + rng.normal(0, 0.2, 600)


def test_panels_show_the_effects_in_order_on_one_scale():
    model = ProjectionPursuitRegressor(random_state=0).fit(X, y)
    display, found = EffectDisplay.from_estimator(model, X), effects(model, X)
    display.figure_.canvas.draw()
    labels = [ax.xaxis.label for ax in display.axes_]
    assert [label.get_text() for label in labels] == list(found)
    assert list(found)[:2] == ["$a$", "b"] and not labels[0].get_parse_math()
    assert len({ax.get_ylim() for ax in display.axes_}) == 1
    for line, effect in zip(display.lines_, found.values(), strict=True):
        assert_allclose(line.get_ydata(), effect.values)
    assert_allclose(display.lines_[0].get_xdata(), found["$a$"].grid.astype(float))
    noted = ["other columns" in ax.get_title() for ax in display.axes_[:2]]
    assert noted == [False, True]


def test_a_class_and_columns_can_be_chosen():
    labels = np.array(["low", "mid", "top"])[np.digitize(y, [-1, 1])]
    model = ProjectionPursuitClassifier(r=2, random_state=0).fit(X, labels)
    display = EffectDisplay.from_estimator(model, X, features=["b"], output="top")
    assert_allclose(display.lines_[0].get_ydata(), effects(model, X)["b"].values[:, 2])
    with pytest.raises(ValueError, match="output must be one of"):
        EffectDisplay.from_estimator(model, X, output="none")
