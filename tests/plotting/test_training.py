from itertools import pairwise

import numpy as np
from fitted_models import searched
from numpy.testing import assert_array_equal
from problems import fit, simulate

from projection_pursuit.plotting import TrainingDisplay


def test_each_sample_has_a_line_and_terms_are_counted_above():
    X, y, *_ = simulate(n=10_000)
    model = fit(X, y, r=2)
    display = TrainingDisplay.from_estimator(model)
    sweeps, loss = np.hstack([line.get_data() for line in display.lines_])
    assert_array_equal(sweeps, np.arange(model.n_iter_) + 1)
    assert_array_equal(loss, model.loss_curve_)
    assert display.ax_.get_legend().get_texts()[-1].get_text() == "10,000 rows"
    assert [t.get_text() for t in display.terms_axis_.get_xticklabels()] == ["1", "2"]


def test_a_search_shows_its_best_fit():
    search = searched()[0]
    (line,) = TrainingDisplay.from_estimator(search).lines_
    assert_array_equal(line.get_ydata(), search.best_estimator_[-1].loss_curve_)


def test_labels_of_many_terms_do_not_collide():
    n_terms = np.minimum(np.arange(1, 101), 24)
    display = TrainingDisplay(
        np.geomspace(1, 1e-6, 100), n_terms, np.full(100, 50)
    ).plot()
    display.figure_.draw_without_rendering()
    labels = display.terms_axis_.get_xticklabels()
    boxes = [label.get_window_extent() for label in labels]
    assert not any(a.overlaps(b) for a, b in pairwise(boxes))
    assert labels[-1].get_text() == "24"
    assert display.ax_.get_yscale() == "log"
