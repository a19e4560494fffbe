import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from problems import simulate
from scipy.special import expit, softmax
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import load_digits, load_iris, make_blobs
from sklearn.ensemble import BaggingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score, log_loss
from sklearn.model_selection import TunedThresholdClassifierCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import parametrize_with_checks

from projection_pursuit import ProjectionPursuitClassifier
from projection_pursuit.datasets import make_bearing_sensors

X, LOGIT, X_NEW, LOGIT_NEW, _ = simulate(lambda z: 2 * z[0] ** 2 - 2, n=1000, noise=0)
y = np.random.default_rng(0).binomial(1, expit(LOGIT))
IRIS = load_iris(return_X_y=True)


def fit(X, y, sample_weight=None, **params):
    return ProjectionPursuitClassifier(random_state=0, **params).fit(
        X, y, sample_weight
    )


@parametrize_with_checks([ProjectionPursuitClassifier()])
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    "wrap", [CalibratedClassifierCV, TunedThresholdClassifierCV, BaggingClassifier]
)
def test_inside_meta_estimators(wrap):
    model = wrap(ProjectionPursuitClassifier(random_state=0)).fit(X, y)
    assert model.score(X_NEW, LOGIT_NEW > 0) > 0.88


def test_two_columns_of_true_probabilities():
    probabilities = fit(X, y).predict_proba(X_NEW)
    assert_allclose(probabilities.sum(axis=1), 1)
    assert np.abs(probabilities[:, 1] - expit(LOGIT_NEW)).mean() < 0.04


def test_many_classes_have_true_probabilities_from_shared_terms():
    def truth(X):
        return softmax(
            np.outer(np.sin(2 * X[:, 0]), [3, 0, -3, 0])
            + np.outer(X[:, 1], [0, 2, 0, -2]),
            axis=1,
        )

    labels = np.random.default_rng(0).multinomial(1, truth(X)).argmax(axis=1)
    model = fit(X, labels)
    assert np.abs(model.predict_proba(X_NEW) - truth(X_NEW)).mean() < 0.035
    assert model.n_terms_ <= 3
    logits = model.predict_terms(X).sum(axis=1) + model.intercept_
    assert_allclose(model.decision_function(X), logits, atol=1e-9)
    assert_allclose(model.predict_proba(X), softmax(logits, axis=1), atol=1e-12)


def test_digits_beat_a_linear_model():
    images, digits = load_digits(return_X_y=True)
    train, test = (images[::2], digits[::2]), images[1::2]
    linear = make_pipeline(StandardScaler(), LogisticRegression()).fit(*train)
    limit = 1.15 * log_loss(digits[1::2], linear.predict_proba(test))
    assert log_loss(digits[1::2], fit(*train).predict_proba(test)) < limit


@pytest.mark.parametrize("n_classes", [2, 4])
def test_separable_classes(n_classes):
    blobs, labels = make_blobs(300, centers=n_classes, cluster_std=0.01, random_state=0)
    model = fit(blobs, labels, backfit_maxiter=500, eps_backfit=0)
    assert model.score(blobs, labels) == 1
    assert np.abs(model.decision_function(blobs)).max() < 100
    assert model.predict_proba(1e6 * blobs).min() > 0


def test_the_rare_class_is_found_better_than_by_peers():
    peers = [make_pipeline(StandardScaler(), m) for m in (LogisticRegression(), SVC())]
    scores = []
    for seed in range(8):
        sensors, fault = make_bearing_sensors(2400, target="fault", random_state=seed)
        train = sensors[:400], fault[:400]
        models = [fit(*train), *(peer.fit(*train) for peer in peers)]
        scores.append([f1_score(fault[400:], m.predict(sensors[400:])) for m in models])
    ours, *others = np.mean(scores, axis=0)
    assert ours > max(others)


def test_a_class_with_one_row():
    labels = np.append(IRIS[1][:-1], 3)
    model = fit(IRIS[0], labels)
    assert model.predict_proba(IRIS[0]).shape == (150, 4)
    assert model.score(IRIS[0], labels) > 0.95


@pytest.mark.parametrize("seed", range(4))
def test_tiny_classes_of_wild_rows_do_not_spoil_the_rest(seed):
    blobs, labels = make_blobs(1200, 5, centers=5, cluster_std=3, random_state=seed)
    odd = np.random.default_rng(seed).normal(0, [[60], [3], [40]], (3, 5))
    model = fit(np.vstack([blobs[:200], odd]), np.append(labels[:200], [5, 5, 6]))
    clean = fit(blobs[:200], labels[:200]).predict_log_proba(blobs[200:])
    truth = np.arange(1000), labels[200:]
    assert (
        model.predict_log_proba(blobs[200:])[truth].mean() > clean[truth].mean() - 0.15
    )


@pytest.mark.parametrize("labels", [["ok", "worn"], [False, True], [-1, 1], [3, 7]])
def test_labels_come_back_as_given(labels):
    labels = np.array(labels)
    predicted = fit(X, labels[y]).predict(X_NEW)
    assert predicted.dtype == labels.dtype
    assert_array_equal(predicted, labels[fit(X, y).predict(X_NEW)])


def test_costs_move_decisions_and_not_probabilities():
    plain, wary = fit(X, y), fit(X, y, pairwise_loss_matrix=[[0, 1], [9, 0]])
    assert_array_equal(wary.predict_proba(X_NEW), plain.predict_proba(X_NEW))
    assert_array_equal(wary.predict(X_NEW), plain.predict_proba(X_NEW)[:, 1] > 0.1)


def test_class_weights_are_row_weights():
    by_class = fit(X, y, class_weight={1: 3}).predict_proba(X_NEW)
    assert_allclose(by_class, fit(X, y, 1 + 2 * y).predict_proba(X_NEW))
    balanced = fit(X, y, class_weight="balanced").predict_proba(X_NEW)
    assert_allclose(
        balanced, fit(X, y, 1 / np.bincount(y)[y]).predict_proba(X_NEW), atol=1e-6
    )


def test_the_last_stage_is_the_model():
    model = fit(*IRIS, r=3)
    stages = list(model.staged_predict_proba(IRIS[0]))
    assert len(stages) == 3
    assert_array_equal(stages[-1], model.predict_proba(IRIS[0]))
    assert_array_equal([*model.staged_predict(IRIS[0])][-1], model.predict(IRIS[0]))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"y": 0 * y}, "one class"),
        ({"y": np.arange(1000) // 2 + y * 500}, "classes, but must have 2 to 500"),
        ({"y": LOGIT}, "continuous"),
        ({"pairwise_loss_matrix": np.ones((3, 3))}, r"must have shape \(2, 2\)"),
        ({"pairwise_loss_matrix": [[0, 1], [np.nan, 0]]}, "pairwise_loss_matrix"),
        ({"class_weight": "even"}, "class_weight"),
        ({"class_weight": {0: -1}}, "class_weight"),
    ],
)
@pytest.mark.filterwarnings("ignore:The number of unique classes")
def test_bad_input_is_named(change, cause):
    with pytest.raises(ValueError, match=cause):
        fit(**{"X": X, "y": y, **change})
