"""A table gives the same predictions however it is held, and wherever the model goes."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from export.cases import outputs
from export.compiling import apply, needs_compilers
from export.onnx_running import run
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

from projection_pursuit import ProjectionPursuitClassifier, ProjectionPursuitRegressor
from projection_pursuit.export import from_json, to_c, to_json, to_onnx

dd = pytest.importorskip("dask.dataframe")
remote = pytest.importorskip("projection_pursuit.dask")

# For each kind of column: its type in pandas and in Arrow, and its cells. The levels
# of a category end with one that only the new rows have.
NUMBERS = {
    "number": (float, pa.float64(), np.linspace(-2, 2, 101)),
    "skewed": ("float32", pa.float32(), np.exp(np.linspace(-3, 3, 101, dtype="f"))),
    "count": ("Int64", pa.int64(), np.arange(9)),
    "stamp": ("Int64", pa.int64(), 2**60 + 10**15 * np.arange(50) + 1),
    "flag": ("boolean", pa.bool_(), np.array([False, True])),
    "sentinel": (float, pa.float64(), np.append(np.linspace(0, 1, 15), -9999)),
    "empty": (float, pa.float64(), np.array([1.5])),
}
LEVELS = {
    "text": (object, pa.string(), np.array(["north", "süd", 'a "b"', "", "new"])),
    "version": (
        "category",
        pa.string(),
        np.array(["4.1.310.2", "4.10.0.1", "5.0.0.1"]),
    ),
    "band": ("category", pa.string(), np.array(["(0, 18]", "(18, 40]", "(40, 99]"])),
    "dose": (float, pa.float64(), np.array([0.1, 0.2, 1 / 3, 0.7])),
    "shop": (object, pa.string(), np.array([f"shop {i}" for i in range(45)])),
    "key": ("Int64", pa.int64(), 2**53 + np.arange(4)),
}
KINDS = NUMBERS | LEVELS
N_ROWS, N_NEW = 120, 15


@st.composite
def tables(draw):
    """Draw training and new rows as lists of plain cells, and a target."""
    names = draw(st.lists(st.sampled_from(list(KINDS)), min_size=3, unique=True))
    rng = np.random.default_rng(draw(st.integers(0, 2**16)))
    old, new, signal = {}, {}, 0.1 * rng.normal(size=N_ROWS)
    for name in names:
        pool, share = KINDS[name][2], draw(st.sampled_from([0, 0.02, 0.2]))
        picks = rng.integers(len(pool) - (name in LEVELS), size=N_ROWS)
        missing = rng.random(N_ROWS) < (1 if name == "empty" else share)
        signal += np.where(missing, 0.5, np.sin(4 * picks / len(pool)))
        old[name] = np.where(missing, None, pool[picks].astype(object)).tolist()
        cells = rng.choice(pool, N_NEW).astype(object)
        new[name] = np.where(rng.random(N_NEW) < 0.1, None, cells).tolist()
    return old, new, signal


def in_pandas(columns):
    return pd.DataFrame(
        {k: pd.Series(v, dtype=KINDS[k][0]) for k, v in columns.items()}
    )


def in_arrow(columns):
    return pa.table({k: pa.array(v, KINDS[k][1]) for k, v in columns.items()})


def in_arrow_backed_pandas(columns):
    return in_arrow(columns).to_pandas(types_mapper=pd.ArrowDtype)


def in_polars(columns):
    return pl.from_arrow(in_arrow(columns))


def estimator(kind, old, signal):
    chosen = [name for name in old if name in LEVELS]
    if kind is ProjectionPursuitClassifier:
        signal = np.digitize(signal, np.quantile(signal, [0.3, 0.6]))
    return kind(2, categorical_features=chosen, random_state=0), signal


def numbered(columns, categories):
    """Make the matrix that C and ONNX take, from the levels that an export lists."""
    rows = []
    for cells, levels in zip(columns.values(), categories, strict=True):
        if levels is not None:
            levels = [int(c["integer"]) if isinstance(c, dict) else c for c in levels]
            index = {level: i for i, level in enumerate(levels)} | {None: None}
            cells = [index.get(cell, -1) for cell in cells]
        rows.append(np.array(cells, dtype=float))
    return np.column_stack(rows)


both = pytest.mark.parametrize(
    "kind", [ProjectionPursuitRegressor, ProjectionPursuitClassifier]
)


@both
@settings(max_examples=10)
@given(tables(), st.integers(1, 5))
def test_every_library_gives_the_same_predictions(kind, table, n_chunks):
    old, new, signal = table
    blank, y = estimator(kind, old, signal)
    model = clone(blank).fit(in_pandas(old), y)
    expected = outputs(model, in_pandas(new))
    for hold in in_arrow, in_arrow_backed_pandas, in_polars:
        assert_array_equal(outputs(model, hold(new)), expected)
        other = clone(blank).fit(hold(old), y)
        assert_array_equal(outputs(other, in_pandas(new)), expected)
    for hold in in_pandas, in_arrow_backed_pandas:
        lazy = dd.from_pandas(hold(old).assign(y=y), n_chunks)
        other = remote.fit(clone(blank), lazy[list(old)], lazy["y"])
        assert_array_equal(outputs(other, in_pandas(new)), expected)
        predicted = remote.predict(model, dd.from_pandas(hold(new), n_chunks)).compute()
        assert_allclose(
            predicted, model.predict(in_pandas(new)), rtol=1e-12, atol=1e-12
        )


@both
@needs_compilers
@settings(max_examples=10)
@given(
    tables(),
    st.sampled_from([in_pandas, in_arrow_backed_pandas, in_polars]),
    st.booleans(),
)
def test_every_export_gives_the_same_predictions(kind, table, hold, detail):
    old, new, signal = table
    blank, y = estimator(kind, old, signal)
    model = blank.set_params(detail=detail).fit(hold(old), y)
    expected, loaded = outputs(model, in_pandas(new)), from_json(to_json(model))
    assert_array_equal(outputs(loaded, hold(new)), expected)

    proto = to_onnx(loaded, dtype="double")
    metadata = {entry.key: json.loads(entry.value) for entry in proto.metadata_props}
    rows = numbered(new, metadata["categories"])
    *_, from_onnx = run(proto, X=rows).values()
    with TemporaryDirectory() as folder:
        from_c = apply(Path(folder), to_c(loaded), rows, "double")
    for found in from_onnx, from_c[:, : expected.shape[1]]:
        assert_allclose(found, expected, rtol=1e-9, atol=1e-9)
