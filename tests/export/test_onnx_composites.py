"""Our estimators within other models: each agrees with Python, or is refused."""

import numpy as np
import pytest
from export.onnx_running import run
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import ensemble
from sklearn.base import clone, is_classifier
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import (
    GridSearchCV,
    RandomizedSearchCV,
    TunedThresholdClassifierCV,
)
from sklearn.multiclass import OneVsOneClassifier, OneVsRestClassifier
from sklearn.pipeline import make_pipeline as chain
from sklearn.pipeline import make_union as union
from sklearn.preprocessing import (
    FunctionTransformer,
    KBinsDiscretizer,
    MinMaxScaler,
    StandardScaler,
)

import projection_pursuit as pp
from projection_pursuit.export import register_onnx_converters, to_onnx

skl2onnx = pytest.importorskip("skl2onnx")
pytestmark = pytest.mark.skl2onnx

RNG = np.random.default_rng(0)
X = np.column_stack([RNG.normal(size=(150, 3)), RNG.integers(7, size=150)])
X = X.astype(np.float32).astype(float)
Y = X[:, 0] + np.sin(2 * X[:, 2]) + 2 * (X[:, 3] % 2) + 0.7 * RNG.normal(size=150)

REGRESSOR = pp.ProjectionPursuitRegressor(1, random_state=0)
CLASSIFIER = pp.ProjectionPursuitClassifier(1, random_state=0)
VIEWS = pp.ProjectionPursuitTransformer(2, n_init=1, random_state=0)
COSTLY = clone(CLASSIFIER).set_params(pairwise_loss_matrix=[[0, 1], [9, 0]])
SCALER, LOGISTIC = StandardScaler(), LogisticRegression()


def levels(column=3):
    return clone(REGRESSOR).set_params(categorical_features=[column])


def on(columns, step, **params):
    return make_column_transformer((step, columns), remainder="passthrough", **params)


def named(*members):
    return [(f"m{i}", member) for i, member in enumerate(members)]


def calibrated(model, **params):
    return CalibratedClassifierCV(model, cv=2, **params)


def searched(model):
    return GridSearchCV(model, {}, cv=2)


def stacked(*members, **params):
    return ensemble.StackingClassifier(named(*members), cv=2, **params)


def stacked_regressors(final):
    members = named(REGRESSOR, Ridge())
    return ensemble.StackingRegressor(members, final, cv=2, passthrough=True)


def voted(*members, **params):
    return ensemble.VotingClassifier(named(*members), flatten_transform=False, **params)


def bagged(model, **params):
    kind = (
        ensemble.BaggingClassifier
        if is_classifier(model)
        else ensemble.BaggingRegressor
    )
    return kind(model, 2, random_state=0, **params)


def fitted(model, n_classes=2):
    labels = np.digitize(Y, [1, 2][: n_classes - 1])
    return clone(model).fit(X, labels if is_classifier(model) else Y)


def by_us(model):
    return to_onnx(chain(model))


def by_skl2onnx(model, **options):
    register_onnx_converters()
    options = {"zipmap": False, **options} if is_classifier(model) else None
    return skl2onnx.to_onnx(model, X.astype(np.float32), options=options)


def assert_agrees(proto, model):
    first, *second = run(proto, X=X.astype(np.float32)).values()
    if not is_classifier(model):
        assert_allclose(first[:, 0], model.predict(X), atol=1e-4)
        return
    assert_array_equal(first.ravel(), model.predict(X))
    if hasattr(model, "predict_proba"):
        assert_allclose(second[0], model.predict_proba(X), atol=1e-4)


CLASSIFIERS = {
    "calibrated": calibrated(CLASSIFIER),
    "calibrated pipeline": calibrated(chain(SCALER, chain(VIEWS, CLASSIFIER))),
    "calibrated search": calibrated(searched(CLASSIFIER)),
    "calibrated bag": calibrated(bagged(chain(SCALER, CLASSIFIER))),
    "calibrated vote": calibrated(chain(SCALER, voted(CLASSIFIER, voting="soft"))),
    "stacked": stacked(CLASSIFIER, LOGISTIC, final_estimator=CLASSIFIER),
    "hard vote": voted(CLASSIFIER, LOGISTIC),
    "bag of columns": bagged(CLASSIFIER, max_features=3),
    "search": searched(chain(SCALER, CLASSIFIER)),
    "one against the rest": OneVsRestClassifier(CLASSIFIER),
    "boosted": ensemble.AdaBoostClassifier(CLASSIFIER, n_estimators=2, random_state=0),
    "passthrough": chain("passthrough", CLASSIFIER),
}
REGRESSORS = {
    "views in a union": chain(union(VIEWS, SCALER), REGRESSOR),
    "views beside levels": chain(on([0, 1, 2], VIEWS), levels(2)),
    "idle steps": chain(None, "passthrough", levels()),
    "levels around a scaler": chain(on([0, 1], SCALER), levels()),
    "levels in a union": chain(union(SCALER, FunctionTransformer()), levels(7)),
    "imputed levels": chain(on([0], SCALER), SimpleImputer(), levels()),
    "selected levels": chain(on([0], SCALER), SelectKBest(f_regression, k=4), levels()),
    "binned levels": chain(
        SCALER, KBinsDiscretizer(3, encode="ordinal", strategy="uniform"), levels(0)
    ),
    "stacked levels": stacked_regressors(levels(5)),
    "bagged levels": bagged(levels()),
    "vote": ensemble.VotingRegressor(named(levels(), chain(SCALER, REGRESSOR))),
}


@pytest.mark.parametrize(
    ("model", "n_classes"),
    [
        *(
            pytest.param(m, n, id=f"{k} {n}")
            for k, m in CLASSIFIERS.items()
            for n in (2, 3)
        ),
        *(pytest.param(m, 2, id=k) for k, m in REGRESSORS.items()),
        pytest.param(
            stacked(chain(SCALER, CLASSIFIER), stack_method="decision_function"),
            3,
            id="stacked logits",
        ),
        pytest.param(
            voted(COSTLY, LOGISTIC, voting="soft"), 2, id="soft vote with costs"
        ),
    ],
)
def test_a_composite_model_predicts_as_python_does(model, n_classes):
    model = fitted(model, n_classes)
    for convert in by_us, by_skl2onnx:
        assert_agrees(convert(model), model)


TRANSFORMS, COMPUTED = "only as the last step", "has categories that {} computes"
SCALED = COMPUTED.format("StandardScaler")
REFUSED = [
    (chain(union(REGRESSOR, SCALER), Ridge()), TRANSFORMS),
    (chain(union(CLASSIFIER, SCALER), LOGISTIC), TRANSFORMS),
    (chain(on([0, 1], REGRESSOR), Ridge()), TRANSFORMS),
    (make_column_transformer((REGRESSOR, [0, 1])), TRANSFORMS),
    (chain(searched(REGRESSOR), Ridge()), TRANSFORMS),
    (chain(chain(REGRESSOR, "passthrough")), TRANSFORMS),
    (bagged(chain(REGRESSOR, Ridge())), TRANSFORMS),
    (chain(stacked_regressors(Ridge()), Ridge()), "StackingRegressor that transforms"),
    (chain(SCALER, levels()), f"'x3' {SCALED}"),
    (chain(MinMaxScaler(), levels()), COMPUTED.format("MinMaxScaler")),
    (chain(SCALER, chain(SimpleImputer(), searched(levels()))), SCALED),
    (chain(on([3], SCALER), levels(0)), SCALED),
    (chain(union(SCALER, "passthrough"), levels()), SCALED),
    (chain(SCALER, bagged(levels())), SCALED),
    (
        chain(
            on([3], "passthrough").set_params(transformer_weights={"passthrough": 0.1}),
            levels(0),
        ),
        COMPUTED.format("transformer_weights"),
    ),
    (chain(on([3, 2, 1, 0], SCALER), REGRESSOR), "reorders all the columns"),
    (calibrated(CLASSIFIER, method="isotonic"), "method='isotonic'"),
    (calibrated(chain(VIEWS, LOGISTIC)), "decision_function of a LogisticRegression"),
    (stacked(CLASSIFIER, stack_method="predict"), "stacks predict"),
    (stacked(CLASSIFIER, stack_method="decision_function"), "stacks decision_function"),
    (voted(COSTLY, LOGISTIC), "pairwise_loss_matrix"),
    (TunedThresholdClassifierCV(CLASSIFIER, cv=2), "its threshold"),
    (
        ensemble.VotingRegressor(
            named("drop", REGRESSOR, Ridge()), weights=np.array([5.0, 1, 2])
        ),
        "dropped member",
    ),
]


@pytest.mark.parametrize(("model", "message"), REFUSED)
def test_what_would_disagree_is_refused(model, message):
    model = fitted(model)
    for convert in by_us, by_skl2onnx:
        with pytest.raises(ValueError, match=message):
            convert(model)


@pytest.mark.parametrize(
    ("model", "labels", "message"),
    [
        (OneVsOneClassifier(CLASSIFIER), [3, 7], "labels other than 0, 1"),
        # Older releases of onnx refuse these labels before we can.
        (calibrated(CLASSIFIER), [0, 2**40], "labels beyond int32|Value out of range"),
        (CLASSIFIER, np.uint64([0, 2**63]), "fit in int64"),
    ],
)
def test_labels_that_would_change_are_refused(model, labels, message):
    with pytest.raises(ValueError, match=message):
        by_us(clone(model).fit(X, np.take(labels, Y > 1)))


def test_a_member_that_lacks_a_class_is_refused():
    labels = np.where(np.arange(len(Y)) == 0, 2, Y > 1)
    folds = [(np.arange(1, 100), np.r_[0, 100:150])]
    model = CalibratedClassifierCV(CLASSIFIER, cv=folds).fit(X, labels)
    with pytest.raises(ValueError, match="not seen every class"):
        by_us(model)


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("model", [CLASSIFIER, chain("passthrough", CLASSIFIER)])
def test_raw_scores_are_the_decision_function(model, n_classes):
    model = fitted(model, n_classes)
    found = run(by_skl2onnx(model, raw_scores=True), X=X.astype(np.float32))
    scores = model.decision_function(X)
    expected = np.outer(scores, [-1, 1]) if n_classes == 2 else scores
    assert_allclose(found["probabilities"], expected, atol=1e-4)
    assert_array_equal(found["label"], model.predict(X))


def test_any_search_and_any_idle_step_convert_and_stay_as_they_were():
    inner = calibrated(chain("passthrough", CLASSIFIER))
    model = fitted(RandomizedSearchCV(inner, {}, n_iter=1, cv=2))
    assert_agrees(by_us(model), model)
    fold = model.best_estimator_.calibrated_classifiers_[0]
    assert fold.estimator.steps[0][1] == "passthrough"


def test_what_skl2onnx_lacks_is_a_value_error():
    with pytest.raises(ValueError, match=r"cannot convert.*TransformedTargetRegressor"):
        by_us(fitted(TransformedTargetRegressor(REGRESSOR)))


def test_a_step_that_loses_a_column_in_onnx_is_refused():
    gappy = np.where(np.eye(*X.shape), np.nan, X)
    model = clone(chain(SimpleImputer(add_indicator=True), REGRESSOR)).fit(gappy, Y)
    with pytest.raises(ValueError, match="takes 8 columns"):
        by_us(model)


def test_a_pipeline_without_our_estimators_is_left_to_skl2onnx():
    model = fitted(chain(SCALER, calibrated(LOGISTIC, method="isotonic")))
    found = run(by_skl2onnx(model), X=X.astype(np.float32))
    assert_allclose(found["probabilities"].sum(axis=1), 1, rtol=1e-6)
