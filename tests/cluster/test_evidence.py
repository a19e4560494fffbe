"""Groups, weights, many levels and the detail, beside the fit in memory."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.metrics import log_loss, mean_squared_error

from projection_pursuit import ProjectionPursuitClassifier, ProjectionPursuitRegressor

da, dd = pytest.importorskip("dask.array"), pytest.importorskip("dask.dataframe")
remote = pytest.importorskip("projection_pursuit.dask")

N, N_NEW = 60_000, 20_000


def both(model, X, y, **others):
    """Fit the first N rows through Dask, and in memory."""
    lazy = dd.from_pandas(X.assign(y=y, **others)[:N], npartitions=4)
    spread = remote.fit(
        clone(model), lazy[list(X)], lazy["y"], **{k: lazy[k] for k in others}
    )
    return spread, model.fit(X[:N], y[:N], **{k: v[:N] for k, v in others.items()})


def errors(models, X, y):
    return [mean_squared_error(y[N:], model.predict(X[N:])) for model in models]


def regressor(**params):
    return ProjectionPursuitRegressor(**{"detail": False, "random_state": 0, **params})


def shops(n_levels, rng, ordered=False):
    codes = rng.integers(n_levels, size=N + N_NEW)
    shop = pd.Categorical(codes, ordered=ordered)
    return pd.DataFrame({"x": rng.normal(size=len(codes)), "shop": shop}), codes


@pytest.mark.parametrize("ordered", [False, True])
def test_thousands_of_levels_have_the_effects_of_all_their_rows(ordered):
    rng = np.random.default_rng(0)
    X, codes = shops(1500, rng, ordered)
    y = np.sin(2 * X["x"]) + 0.4 * rng.normal(size=1500)[codes] + codes / 1500
    y += rng.normal(size=len(y))
    spread, local = errors(both(regressor(), X, y), X, y)
    assert spread < 1.01 * local < 1.06


def test_levels_keep_their_scores_for_each_class():
    rng = np.random.default_rng(0)
    X, codes = shops(1500, rng)
    logits = rng.normal(size=(1500, 3))[codes] + np.outer(X["x"], [1, 0, -1])
    y = np.argmax(logits + rng.gumbel(size=logits.shape), axis=1)
    models = both(ProjectionPursuitClassifier(detail=False, random_state=0), X, y)
    spread, local = (log_loss(y[N:], model.predict_proba(X[N:])) for model in models)
    assert spread < 1.01 * local


def test_the_detail_is_fitted_on_the_sample():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.uniform(size=(N + N_NEW, 3)), columns=list("abc"))
    y = 2.0 * (X > 0.4).all(axis=1) + 0.3 * rng.normal(size=len(X))
    models = both(regressor(r=1, detail=True), X, y)
    spread, local, plain = errors([*models, regressor(r=1).fit(X[:N], y[:N])], X, y)
    assert spread < 1.05 * local and spread < 0.6 * plain


def deviations(models, X):
    return [model.predict(X[:500], return_std=True)[1].mean() for model in models]


def test_groups_are_held_out_together_and_count_as_their_evidence():
    # The columns tell the 80 subjects apart, but say nothing of a new one's effect.
    rng = np.random.default_rng(0)
    subject = np.append(rng.integers(80, size=N), 80 + np.arange(N_NEW))
    cells = rng.normal(size=(80 + N_NEW, 4))[subject]
    X = pd.DataFrame(cells + 0.2 * rng.normal(size=cells.shape), columns=list("abcd"))
    y = X["a"] + rng.normal(size=80 + N_NEW)[subject] + 0.3 * rng.normal(size=len(X))
    models = both(regressor(), X, y, groups=np.char.add("s", subject.astype(str)))
    spread, local = errors(models, X, y)
    assert spread < 1.05 * local < 1.4
    # A new subject's own effect, and five parameters from 80 subjects.
    assert deviations(models, X)[0] == pytest.approx(np.sqrt(1 + 5 / 80), rel=0.2)


def test_uneven_weights_do_not_pass_for_more_rows():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(N, 2)), columns=list("ab"))
    y, weights = X["a"] + rng.normal(size=N), rng.lognormal(sigma=1.5, size=N)
    models = both(regressor(r=1), X, y, sample_weight=weights)
    assert np.divide(*deviations(models, X)) == pytest.approx(1, abs=0.2)


def test_groups_may_be_any_labels_but_not_missing_ones():
    rng = np.random.default_rng(0)
    X, labels = rng.normal(size=(24_000, 2)), rng.choice(list("abcdefgh"), 24_000)
    lazy, y = da.from_array(X, chunks=(7000, -1)), X[:, 0] + rng.normal(size=len(X))
    assert remote.fit(regressor(r=1), lazy, y, groups=labels).score(X, y) > 0.45
    for groups, cause in [
        (np.append(np.arange(len(X) - 1), np.nan), "none missing"),
        (X, "one label for each row"),
        (labels[:-1], "but groups has 23999"),
        (np.zeros(len(X)), "at least two groups"),
    ]:
        with pytest.raises(ValueError, match=cause):
            remote.fit(regressor(), lazy, y, groups=groups)


def test_constraints_hold():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(N, 3)), columns=list("abc"))
    y = np.sin(2 * X["a"]) + X["b"] * X["c"] + 0.3 * rng.normal(size=N)
    model = regressor(monotonic_cst={"a": 1}, interaction_cst=[{"a"}], detail=True)
    spread, _ = both(model, X, y)
    rises = spread.predict(X.assign(a=0.5)) - spread.predict(X.assign(a=-0.5))
    assert np.ptp(rises) < 1e-5 < rises.min()
    assert (spread.predict(X.assign(a=X["a"] + 1)) > spread.predict(X) - 1e-6).all()


@pytest.mark.parametrize("loss", ["poisson", "quantile", "classes"])
def test_levels_and_days_get_their_effects_from_all_rows(loss):
    rng = np.random.default_rng(0)
    day, store = np.sort(rng.integers(700, size=N)), rng.integers(3000, size=N)
    when = pd.Timestamp("2020") + pd.to_timedelta(day, "D")
    X = pd.DataFrame({"day": when, "store": pd.Categorical(store)})
    eta = rng.normal(0, 0.05, 700).cumsum()[day] + rng.normal(0, 0.7, 3000)[store]
    if loss == "poisson":
        model, y = regressor(loss=loss), rng.poisson(np.exp(eta))
    elif loss == "quantile":
        model, y = regressor(loss=loss, quantile=0.5), rng.normal(eta)
    else:
        model, y = ProjectionPursuitClassifier(random_state=0), rng.logistic(eta) > 0
    models = both(model, X, y)
    etas = (m.predict_terms(X).sum(axis=1) + m.intercept_ for m in models)
    spread, local = (np.mean((found - eta) ** 2) for found in etas)
    assert spread < 1.05 * local < 0.4 * eta.var()
