import os
import pickle
import signal
from threading import Timer

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from problems import simulate
from sklearn.base import clone
from sklearn.metrics import log_loss, mean_squared_error

from projection_pursuit import ProjectionPursuitClassifier, ProjectionPursuitRegressor

dask = pytest.importorskip("dask")
da, dd = pytest.importorskip("dask.array"), pytest.importorskip("dask.dataframe")
distributed = pytest.importorskip("distributed")
remote = pytest.importorskip("projection_pursuit.dask")

X, y, X_NEW, Y_NEW, _ = simulate(n=60_000, noise=0.3)
ORDER = np.argsort(y)
UNEVEN = (0, 7, 25_000, 0, 993, 14_000, 5000, 5000, 4000, 3000, 2000, 1000, 0)


@pytest.fixture(scope="module")
def cluster():
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with distributed.LocalCluster(n_workers=2, processes=True, **options) as cluster:
        yield cluster


@pytest.fixture
def on_workers(cluster):
    with distributed.Client(cluster) as client:
        yield client


def regressor(**params):
    return ProjectionPursuitRegressor(random_state=0, **params)


def error(model):
    return mean_squared_error(Y_NEW, model.predict(X_NEW))


def test_sorted_uneven_and_empty_chunks(on_workers):
    chunks = da.from_array(X[ORDER], chunks=(UNEVEN, 3))
    model = remote.fit(regressor(), chunks, da.from_array(y[ORDER], chunks=9000))
    assert error(model) < 1.02 * error(regressor().fit(X, y))
    assert f"{len(X):,}" in str(model.summary())
    assert_allclose(model.predict_terms(X).mean(axis=0), 0, atol=1e-9)
    assert len(pickle.dumps(model)) < 200_000
    lazy = remote.predict(model, chunks)
    assert isinstance(lazy, da.Array)
    assert_allclose(lazy.compute(), model.predict(X[ORDER]))


def test_a_class_that_most_chunks_lack(on_workers):
    def labels(y):
        return np.select([y > 4.5, y > 0.5], ["rare", "high"], "low")

    frame = pd.DataFrame(X[ORDER], columns=list("abcdefgh"))
    new = pd.DataFrame(X_NEW, columns=frame.columns)
    whole = dd.from_pandas(frame.assign(label=labels(y[ORDER])), npartitions=6)
    table = whole.drop(columns="label")
    model = ProjectionPursuitClassifier(random_state=0, class_weight={"rare": 2})
    local = clone(model).fit(frame, labels(y[ORDER]))
    assert remote.fit(model, table, whole["label"]) is model
    assert model.class_weight == {"rare": 2}
    assert list(model.classes_) == ["high", "low", "rare"]
    ours, theirs = (
        log_loss(labels(Y_NEW), m.predict_proba(new)) for m in (model, local)
    )
    assert ours < 1.02 * theirs
    assert_array_equal(remote.predict(model, table).compute(), model.predict(frame))


def test_a_worker_that_stops_changes_nothing(on_workers, monkeypatch):
    data = da.from_array(X, chunks=(10_000, -1)), da.from_array(y, chunks=10_000)
    expected = remote.fit(regressor(), *data).predict(X_NEW)
    rows, passes = remote._rows.RemoteRows, []
    reduce, (address, pid) = rows.reduce, on_workers.run(os.getpid).popitem()

    def stopping(self, *args):
        passes.append(None)
        if len(passes) == 3:
            Timer(0.02, os.kill, (pid, signal.SIGTERM)).start()
        return reduce(self, *args)

    monkeypatch.setattr(rows, "reduce", stopping)
    assert_array_equal(remote.fit(regressor(), *data).predict(X_NEW), expected)
    assert address not in on_workers.nthreads()


def test_only_a_sample_and_sums_are_gathered(monkeypatch):
    monkeypatch.setattr("projection_pursuit.dask._fit.sampling_rate", lambda n: 0.4)
    sizes = []

    def measuring(graph, keys, **options):
        results = dask.get(graph, keys)
        sizes.append(len(pickle.dumps(results)))
        return results

    with dask.config.set(scheduler=measuring):
        remote.fit(regressor(), da.from_array(X, chunks=(10_000, -1)), y)
    assert sum(sizes) < 0.75 * X.nbytes
    assert np.median(sizes) < 5000


def test_categories_gaps_weights_and_outputs():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": X[:, 0], "site": np.sort(rng.integers(0, 4, len(X)))})
    frame["first"] = np.sin(frame["x"]) + np.array([0, 3, 1, 2])[frame["site"]]
    frame["second"], frame["weight"] = (
        -2 * frame["first"],
        (frame.index >= 10_000) * 5.0,
    )
    frame.loc[::50, "x"] = np.nan
    frame.loc[:9999, "first"] = 1e6
    whole = dd.from_pandas(frame, npartitions=6).astype({"site": "category"})
    table = whole[["x", "site"]]
    model = remote.fit(regressor(), table, whole[["first", "second"]], whole["weight"])
    assert "site=3" in model.encoded_feature_names_
    predicted = remote.predict(model, table).compute()
    assert np.median(np.abs(predicted[1] - frame["second"])) < 0.02


@pytest.mark.parametrize("n_rows", [300, 60_000])
def test_a_robust_loss(n_rows):
    wild = np.where(np.arange(n_rows) % 20, y[:n_rows], 1e3)
    model = remote.fit(
        regressor(loss="huber"), da.from_array(X[:n_rows], chunks=(7000, -1)), wild
    )
    assert error(model) < 1.02 * error(regressor(loss="huber").fit(X[:n_rows], wild))


def test_bad_input_is_named():
    array, frame = (
        da.from_array(X[:100], chunks=(50, -1)),
        dd.from_pandas(pd.DataFrame(X[:100]), 2),
    )
    for args, cause in [
        ((X, y), "X must be a Dask"),
        ((array, y), "X has 100 rows, but y has 60000"),
        ((frame, y[:100]), "y must be a Dask collection"),
        ((frame, frame[0].loc[1:]), "chunk of X has 50 rows, but that of y has 49"),
        ((frame, frame[0].partitions[0]), "X has 100 rows, but y has 50"),
        ((frame, None), "y is None"),
        ((array, y[:100], np.zeros(100)), "no rows of positive weight"),
        ((array, y[:100], -np.ones(100)), "sample_weight must not be negative"),
    ]:
        with pytest.raises((TypeError, ValueError), match=cause):
            remote.fit(regressor(), *args)
    with pytest.raises(TypeError, match="estimator must be"):
        remote.fit("model", array, y[:100])
    with pytest.raises(ValueError, match="X has 2 columns, but had 8"):
        remote.predict(regressor().fit(X[:100], y[:100]), array[:, :2])


def test_lazy_predictions_keep_the_index():
    frame = pd.DataFrame(X[:100]).rename_axis("ticket")
    for target in y[:100], X[:100, :2]:
        lazy = remote.predict(
            regressor(r=1).fit(frame, target), dd.from_pandas(frame, 3)
        )
        assert lazy.index.name == "ticket"
        pd.testing.assert_index_equal(lazy.compute().index, frame.index)


@pytest.mark.parametrize("as_array", [False, True])
def test_what_the_sample_misses_keeps_its_effect(as_array):
    # Three rows of 80,000 each: a plain sample has none of them four times in ten.
    rng, n = np.random.default_rng(0), 80_000
    frame = pd.DataFrame({"x": rng.normal(size=n), "site": rng.integers(0, 3, n)})
    target, rare = frame["x"] + 0.05 * rng.normal(size=n), rng.permutation(n)[:33]
    for k, rows in enumerate(rare.reshape(-1, 3)):
        if k < 5:
            frame[f"flag {k}"] = frame.index.isin(rows)
        elif k < 10:
            frame.loc[rows, "site"] = k
        else:
            frame["gap"] = np.where(frame.index.isin(rows), np.nan, rng.random(n))
        target[rows] += 3 * (-1) ** k
    if as_array:
        table, model = frame.to_numpy(float), regressor(categorical_features=[1])
        lazy = da.from_array(table, chunks=(7000, -1))
    else:
        table, model = frame.assign(site=frame["site"].map("s{}".format)), regressor()
        lazy = dd.from_pandas(table, npartitions=12)
    remote.fit(model, lazy, da.from_array(target.to_numpy()))
    errors = (model.predict(table) - target.to_numpy())[rare]
    assert_allclose(errors.reshape(-1, 3).mean(axis=1), 0, atol=0.3)


def test_id_columns_do_not_swell_the_sample():
    sampling, n = remote._sample, 60_000
    half = np.where(np.arange(n) % 50, "usual", np.arange(n).astype(str))
    frame = pd.DataFrame({"id": np.arange(n), "half": half}).astype("category")
    parts = remote._chunks.paired_chunks(dd.from_pandas(frame, 20), y=da.zeros(n))
    chunks = [dask.delayed(sampling.checked_chunk)(None, part) for part in parts]
    census = sampling.take_census(chunks)
    sample = sampling.draw_sample(chunks, census, 0.1, "from_dtype", 0)
    assert sample.X["id"].is_unique
    assert 5700 < len(sample.y) < 6300 + n // 50
