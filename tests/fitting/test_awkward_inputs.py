"""Inputs that break other projection pursuit tools."""

import _thread
import os
import signal
import subprocess
import sys
from pathlib import Path
from shutil import copytree, ignore_patterns

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose, assert_array_equal
from problems import fit, simulate
from sklearn.base import clone
from sklearn.linear_model import RidgeCV
from threadpoolctl import threadpool_info

import projection_pursuit
from projection_pursuit import ProjectionPursuitClassifier
from projection_pursuit._core.solver import equations as system
from projection_pursuit.datasets import make_hwang

X, y, X_NEW, Y_NEW, _ = simulate()


@pytest.fixture(scope="module")
def base():
    return fit(X, y)


@pytest.fixture(scope="module")
def large():
    return simulate(n=60_000)


@given(arrays(float, 8, elements=st.integers(-9, 9)))
def test_units_of_columns_do_not_matter(base, exponents):
    units = 10.0**exponents
    assert_allclose(
        fit(X * units, y).predict(X_NEW * units), base.predict(X_NEW), atol=1e-8
    )


@pytest.mark.parametrize(
    ("scale", "shift"), [(1e12, 0), (1e-12, 0), (1e200, 0), (1, 1e9)]
)
def test_units_of_the_target_do_not_matter(base, scale, shift):
    predicted = (fit(X, y * scale + shift).predict(X_NEW) - shift) / scale
    assert_allclose(predicted, base.predict(X_NEW), atol=1e-5)


def test_a_timestamp_column(base):
    times = 1.7e9 + 60.0 * np.arange(2500)[:, None]
    score = fit(np.hstack([X, times[:500]]), y).score(
        np.hstack([X_NEW, times[500:]]), Y_NEW
    )
    assert score > base.score(X_NEW, Y_NEW) - 0.01


def test_constant_copied_and_collinear_columns(base):
    def widen(X):
        return np.column_stack(
            [X, np.full(len(X), 0.1), X[:, 0], X[:, 1] - 2 * X[:, 2]]
        )

    model = fit(widen(X), y)
    assert model.score(widen(X_NEW), Y_NEW) > base.score(X_NEW, Y_NEW) - 0.01
    assert_array_equal(model.directions_[:, 8], 0)


@pytest.mark.parametrize("seed", range(3))
def test_wild_cells(base, seed):
    wild = np.where(np.random.default_rng(seed).random(X.shape) < 0.02, 100 * X, X)
    assert fit(wild, y).score(X_NEW, Y_NEW) > base.score(X_NEW, Y_NEW) - 0.05


def test_a_long_tail_is_kept_or_undone_as_the_target_needs():
    tailed, tailed_new = np.exp(X), np.exp(X_NEW)
    assert fit(tailed, y).score(tailed_new, Y_NEW) > 0.9
    assert fit(tailed, tailed.sum(axis=1)).score(tailed, tailed.sum(axis=1)) > 0.9999


@pytest.mark.parametrize("n_relevant", [5, 200])
@pytest.mark.parametrize("seed", range(3))
def test_more_columns_than_rows(n_relevant, seed):
    rng = np.random.default_rng(seed)
    wide = rng.normal(size=(2060, 200))
    target = wide[:, :n_relevant] @ rng.normal(size=n_relevant) + rng.normal(
        0, 0.1, 2060
    )
    train, test = (wide[:60], target[:60]), (wide[60:], target[60:])
    assert fit(*train).score(*test) > RidgeCV().fit(*train).score(*test) - 0.05


@pytest.mark.parametrize("seed", range(10))
def test_pure_noise(seed):
    noise = simulate(lambda z: 0 * z[0], noise=1, seed=seed)
    assert fit(noise.X, noise.y).score(noise.X_new, noise.y_new) > -0.03


@pytest.mark.parametrize("seed", range(10))
def test_curves_without_a_slope_are_found(seed):
    for surface in lambda z: z[0] ** 2, lambda z: np.cos(3 * z[0]):
        data = simulate(surface, seed=seed)
        assert (
            fit(data.X, data.y, random_state=seed).score(data.X_new, data.y_new) > 0.95
        )
    product = fit(X, X[:, 0] * X[:, 1], random_state=seed)
    assert product.score(X_NEW, X_NEW[:, 0] * X_NEW[:, 1]) > 0.95


def test_one_column():
    x = np.linspace(-3, 3, 100)[:, None]
    assert_allclose(
        fit(x, np.sin(2 * x[:, 0])).predict(x), np.sin(2 * x[:, 0]), atol=1e-3
    )


def test_one_binary_column():
    flag = X[:, :1] > 0
    target = 3 * flag[:, 0] + X[:, 1] / 10
    means = [target[~flag[:, 0]].mean(), target[flag[:, 0]].mean()]
    assert_allclose(fit(flag, target).predict([[0], [1]]), means, atol=1e-3)
    assert_allclose(fit(flag, 3.0 * flag[:, 0]).predict([[0], [1]]), [0, 3], atol=1e-3)


@pytest.mark.parametrize("r", ["auto", 3])
def test_too_little_to_fit(r):
    assert np.isfinite(fit(X[:2], y[:2], r=r).predict(X_NEW)).all()
    assert_allclose(fit(X[:1], y[:1], r=r).predict(X_NEW), y[0])
    assert_array_equal(fit(X, np.full(500, 0.1), r=r).predict(X_NEW), 0.1)
    assert_allclose(fit(np.ones((500, 3)), y, r=r).predict(X_NEW[:, :3]), y.mean())


@given(st.data())
def test_any_small_table_gives_finite_predictions(data):
    shape = data.draw(st.tuples(st.integers(1, 30), st.integers(1, 6)))
    cells = st.floats(-1e9, 1e9, width=32)
    table = data.draw(arrays(float, shape, elements=cells))
    target = data.draw(arrays(float, shape[0], elements=cells))
    assert np.isfinite(fit(table, target).predict(table * 3)).all()


@pytest.mark.parametrize("distance", [100, 1e300])
def test_a_row_far_out(base, distance):
    far = distance * np.vstack([np.eye(8), -np.eye(8), np.sign(X[:50])])
    assert np.abs(base.predict(far) - y.mean()).max() < 10 * np.ptp(y)


def test_a_line_goes_on_just_outside_the_data():
    x = np.linspace(0, 1, 50)[:, None]
    assert_allclose(
        fit(x, 2 * x[:, 0]).predict([[1.1], [-0.1]]), [2.2, -0.2], atol=1e-6
    )


def test_row_order_does_not_matter(large):
    for table, target in (X, y), (large.X, large.y):
        order = np.argsort(target)
        in_order = fit(table[order], target[order])
        assert_array_equal(in_order.predict(X_NEW), fit(table, target).predict(X_NEW))


def test_a_weight_is_a_repeated_row():
    counts = np.random.default_rng(0).integers(0, 3, 500)
    repeated = fit(X.repeat(counts, axis=0), y.repeat(counts))
    assert_array_equal(fit(X, y, counts).predict(X_NEW), repeated.predict(X_NEW))


def test_a_wild_row_of_weight_zero_is_no_row(base):
    wild = fit(
        np.vstack([X, X[0] * 1e9]), np.append(y, 1e9), np.append(np.ones(500), 0)
    )
    assert_array_equal(wild.predict(X_NEW), base.predict(X_NEW))


@pytest.mark.parametrize("weight", [1 / 500, 1000])
def test_the_scale_of_weights_does_not_matter(base, weight):
    predicted = fit(X, y, np.full(500, weight)).predict(X_NEW)
    assert_allclose(predicted, base.predict(X_NEW), atol=1e-8)


def test_repeats_of_few_distinct_rows_are_evidence():
    flags = X[:, :2] > 0
    either = (flags[:, 0] ^ flags[:, 1]).astype(float)
    assert fit(flags, either, np.full(500, 1 / 500)).score(flags, either) > 0.99


def test_threads_do_not_change_the_model(large):
    one, two = (fit(large.X, large.y, n_jobs=n).predict(large.X_new) for n in (1, 2))
    assert_array_equal(one, two)
    assert np.mean((one - large.y_new) ** 2) < 1.2 * 0.05**2


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("data", [(X, y), make_hwang("harmonic", random_state=0)])
def test_more_sweeps_never_give_a_worse_loss(data):
    losses = [
        fit(*data, r=4, backfit_maxiter=limit, eps_backfit=0).loss_curve_[-1]
        for limit in (1, 2, 5, 20, 200)
    ]
    assert losses == sorted(losses, reverse=True)


def test_a_longer_search_never_gives_a_worse_loss():
    losses = [fit(X, y, stage_maxiter=limit).loss_curve_[-1] for limit in (5, 20, 200)]
    assert losses == sorted(losses, reverse=True)


def test_a_refit_is_wholly_new(base):
    model = fit(X[:, :3], -y, r=1, fit_type="polyfit").set_params(**base.get_params())
    assert_array_equal(model.fit(X, y).predict(X_NEW), base.predict(X_NEW))
    assert_array_equal(clone(base).fit(X, y).predict(X_NEW), base.predict(X_NEW))


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_ctrl_c_stops_a_fit_within_a_pass(large, monkeypatch, request, n_jobs):
    blocks_seen, fill = [], system.fill_jacobian

    def interrupting(*args):
        blocks_seen.append(None)
        if len(blocks_seen) == 300:
            _thread.interrupt_main()
        fill(*args)

    monkeypatch.setattr(system, "fill_jacobian", interrupting)
    blas_before = threadpool_info()
    # A process that was started in the background ignores the signal.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, before))
    with pytest.raises(KeyboardInterrupt):
        fit(large.X, large.y, n_jobs=n_jobs, opt_level="low", r=8)
    assert len(blocks_seen) <= 300 + 40
    assert threadpool_info() == blas_before


def test_fits_where_nothing_can_be_written(tmp_path):
    package = tmp_path / "projection_pursuit"
    source = Path(projection_pursuit.__file__).parent
    copytree(source, package, ignore=ignore_patterns("__pycache__"))
    # A file in a folder's place stops even root, whom permissions do not.
    home = tmp_path / "home"
    for path in (
        home,
        *(init.parent / "__pycache__" for init in package.rglob("__init__.py")),
    ):
        path.touch()
    folders = ["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR", "PYTHONPATH"]
    code = (
        "import projection_pursuit as pp\n"
        "data = pp.datasets.make_ridge_regression(random_state=0)\n"
        "print(pp.__file__, pp.ProjectionPursuitRegressor().fit(*data).score(*data) > 0.9)"
    )
    printed = subprocess.check_output(
        [sys.executable, "-c", code],
        cwd=tmp_path,
        env=os.environ | dict.fromkeys(folders, str(home)),
        text=True,
    )
    assert printed.strip() == f"{package.resolve() / '__init__.py'} True"


def test_levels_that_tell_only_some_classes_apart():
    # The pooled levels' effects then have fewer dimensions than the classes.
    level = np.arange(48) // 4
    for seed in range(6):
        rng = np.random.default_rng(seed)
        table = pd.DataFrame({"x": rng.normal(size=48), "plot": pd.Categorical(level)})
        rows = rng.permutation(48)[:38]
        model = ProjectionPursuitClassifier(random_state=0)
        model.fit(table.iloc[rows], level[rows] // 3)
        assert model.score(table, level // 3) > 0.8
