import numpy as np
import pytest
from fitted_models import awkward, classes, detailed, searched
from numpy.testing import assert_allclose

from projection_pursuit.inspection import explain
from projection_pursuit.plotting import ExplanationDisplay

draw = ExplanationDisplay.from_estimator


def labels(display):
    return [label.get_text() for label in display.ax_.get_yticklabels()]


@pytest.mark.parametrize("max_features", [None, 3, 1])
def test_a_waterfall_steps_from_the_base_to_the_prediction(max_features):
    model, X, _ = detailed()
    row = X[X["gappy"].isna()][:1]
    display = draw(model, row, max_features=max_features)
    starts, steps = np.array([(b.get_x(), b.get_width()) for b in display.bars_]).T
    assert starts[0] == pytest.approx(explain(model, row).base_values[0])
    assert_allclose(starts + steps, [*starts[1:], *model.predict(row)])
    if max_features:
        assert labels(display)[-1] == f"{7 - max_features} other columns"
    else:
        assert {"gappy = missing", f"site = {row['site'].item()}"} < {*labels(display)}
        assert np.all(np.diff(np.abs(steps)) <= 0)


def test_a_swarm_has_each_rows_reasons_coloured_by_its_cells():
    model, X, _ = detailed()
    display, values = draw(model, X), explain(model, X).values
    dots = np.asarray(display.scatter_.get_offsets()).reshape(-1, len(X), 2)
    colours = display.scatter_.get_array().reshape(-1, len(X))
    for row, name in enumerate(labels(display)):
        assert_allclose(dots[row, :, 0], values[:, X.columns.get_loc(name)])
        assert np.abs(dots[row, :, 1] - row).max() < 0.5
    assert colours[labels(display).index("a")].argmax() == X["a"].argmax()
    assert len(draw(model, X, subsample=50).explanation.values) == 50


def test_a_class_is_the_predicted_one_unless_it_is_chosen():
    model, X, _ = classes("a", "b", "c")
    row = X[[X[:, 0].argmax()]]
    assert draw(model, row).ax_.get_xlabel() == "logit of c"
    assert draw(model, row, output="a").ax_.get_xlabel() == "logit of a"
    with pytest.raises(ValueError, match="output must be one of"):
        draw(model, row, output="z")


def test_a_pipeline_shows_the_users_own_cell():
    search, X, _ = searched()
    assert f"load = {X['load'][0]:.4g}" in labels(draw(search, X[:1]))


@pytest.mark.parametrize("n_rows", [1, 20])
def test_awkward_names_stay_text(n_rows):
    model, X, _ = awkward()
    display = draw(model, X[:n_rows])
    assert any(label.startswith("$a^$") for label in labels(display))
    assert not any(text.get_parse_math() for text in display.ax_.get_yticklabels())
