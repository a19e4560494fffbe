from pathlib import Path

import numpy as np
import pytest
from fitted_models import detailed, mixed_rows, searched
from numpy.testing import assert_allclose, assert_array_equal
from problems import fit

from projection_pursuit.export import from_json, to_json
from projection_pursuit.inspection import novelty


def sensors(n, p, rng):
    """Columns that follow three hidden causes."""
    loadings = np.random.default_rng(0).normal(size=(3, p))
    return 10 + rng.normal(size=(n, 3)) @ loadings + 0.3 * rng.normal(size=(n, p))


@pytest.mark.parametrize(("n", "p"), [(500, 12), (3000, 12), (150, 200)])
def test_few_fresh_rows_are_flagged_and_most_shuffled_ones(n, p):
    rng, fresh, shuffled = np.random.default_rng(1), [], []
    for _ in range(4):
        X, new = sensors(n, p, rng), sensors(3000, p, rng)
        model = fit(X, X[:, 0], r=1)
        fresh.append(novelty(model, new) > 1)
        shuffled.append(novelty(model, rng.permuted(new, axis=0)) > 1)
    assert 0.004 < np.mean(fresh) < 0.025
    assert np.mean(shuffled) > 0.9


def test_usual_gaps_and_rare_levels_are_not_novel():
    flagged = novelty(detailed()[0], mixed_rows(5000, seed=1)[0]) > 1
    assert 0.003 < flagged.mean() < 0.025


@pytest.mark.parametrize(
    "cells",
    [
        {"a": 150.0},
        {"b": -1e300},
        {"skewed": -50.0},
        {"a": np.nan},
        {"site": "unseen"},
        {"site": None},
        {"constant": 7.1},
    ],
    ids=str,
)
def test_one_strange_cell_is_enough(cells):
    model, X, _ = detailed()
    assert np.all(novelty(model, X[:10].assign(**cells)) > 1)


def test_dead_sensors_are_flagged_though_single_gaps_are_usual():
    rng = np.random.default_rng(0)
    X = sensors(1000, 12, rng)
    y, X[rng.random(X.shape) < 0.02] = X[:, 0].copy(), np.nan
    assert np.all(novelty(fit(X, y, r=1), np.outer([np.nan, 0], np.ones(12))) > 1)


def test_units_and_row_order_change_nothing():
    X = sensors(300, 5, np.random.default_rng(0))
    moved = 1e6 * X - 3
    own, other = fit(X, X[:, 0], r=1), fit(moved[::-1], X[::-1, 0], r=1)
    assert_allclose(novelty(own, X), novelty(other, moved), rtol=1e-4)


def test_a_search_and_a_stored_model_score_alike():
    search, X, _ = searched()
    head, model = search.best_estimator_
    stored = from_json(to_json(model))
    assert_array_equal(novelty(search, X), novelty(stored, head.transform(X)))


def test_a_model_of_format_1_must_be_refitted():
    path = Path(__file__).parents[1] / "export/format_1/regressor.json"
    with pytest.raises(ValueError, match="Refit"):
        novelty(from_json(path.read_text()), [[0]])
