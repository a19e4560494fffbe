"""Collections that were cut from one frame keep their rows together."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from projection_pursuit import ProjectionPursuitRegressor

dask = pytest.importorskip("dask")
da, dd = pytest.importorskip("dask.array"), pytest.importorskip("dask.dataframe")
distributed = pytest.importorskip("distributed")
remote = pytest.importorskip("projection_pursuit.dask")
paired_chunks = remote._chunks.paired_chunks

N = 600
ROW = np.random.default_rng(0).permutation(N)
# Every column but "tie" tells which row it is in.
TABLE = pd.DataFrame(
    dict.fromkeys(["a", "b", "c", "y", "w", "key"], ROW) | {"tie": ROW % 7}
)


def merged(frame):
    other = frame[["key", "y"]].repartition(npartitions=3)
    return frame.drop(columns="y").merge(other, on="key")


DERIVED = {
    "as read": lambda frame: frame,
    "filter": lambda frame: frame[frame["tie"] >= 0],
    "merge": merged,
    "shuffle": lambda frame: frame.shuffle("tie", ignore_index=True),
    "set_index": lambda frame: frame.set_index("tie"),
    "sort and regroup": lambda frame: frame.sort_values("tie").repartition(
        npartitions=4
    ),
}


@pytest.fixture(scope="module", params=["memory", "parquet"])
def frame(request, tmp_path_factory):
    lazy = dd.from_pandas(TABLE, npartitions=6)
    if request.param == "memory":
        return lazy
    lazy.to_parquet(folder := tmp_path_factory.mktemp("table"))
    return dd.read_parquet(folder)


def assert_paired(X, **others):
    chunks, orders = paired_chunks(X, **others), []
    for _ in range(2):
        parts = dask.compute(*chunks, num_workers=4)
        orders.append(np.concatenate([np.asarray(part["X"])[:, 0] for part in parts]))
        for name in others:
            assert_array_equal(
                np.concatenate([part[name] for part in parts]), orders[-1]
            )
    assert_array_equal(*orders)
    assert_array_equal(np.sort(orders[0]), np.arange(N))


@pytest.mark.parametrize("how", DERIVED)
def test_columns_of_one_frame(frame, how):
    lazy = DERIVED[how](frame)
    assert_paired(lazy[["a", "b", "c"]], y=lazy["y"], w=lazy["w"] * 1, key=lazy["key"])


@pytest.mark.parametrize("how", DERIVED)
def test_arrays_of_one_frame(how):
    lazy = DERIVED[how](dd.from_pandas(TABLE, npartitions=6))
    X = lazy[["a", "b", "c"]]
    assert_paired(X.values, y=lazy["y"].values, w=lazy["w"])
    X, y = (c.values.compute_chunk_sizes() for c in (X, lazy["y"]))
    assert_paired(X, y=y)


@pytest.mark.parametrize("how", DERIVED)
def test_arrays_are_paired_or_refused(frame, how):
    lazy = DERIVED[how](frame)
    try:
        assert_paired(lazy[["a", "b", "c", "w"]].values, y=lazy["y"].values)
    except ValueError as error:
        assert "Cut them from one Dask DataFrame" in str(error)


def test_arrays_that_were_sorted_apart_are_refused_at_once(tmp_path):
    dd.from_pandas(TABLE, npartitions=6).to_parquet(tmp_path)
    lazy = DERIVED["sort and regroup"](dd.read_parquet(tmp_path))
    with pytest.raises(ValueError, match="shuffled into other chunks"):
        paired_chunks(lazy[["a", "b", "c", "w"]].values, y=lazy["y"].values)


def test_columns_whose_files_were_merged_apart(frame):
    X, y = frame[["a", "b", "c", "w"]], frame["y"]
    assert_paired(X.values, y=y.values)
    assert_paired(X, y=y.values)
    assert_paired(X.optimize(), y=y.optimize())


def test_on_a_cluster(frame):
    options = {"host": "127.0.0.1", "dashboard_address": None, "processes": False}
    with distributed.Client(n_workers=2, protocol="tcp", **options):
        for how in "merge", "set_index":
            lazy = DERIVED[how](frame)
            assert_paired(lazy[["a", "b"]], y=lazy["y"])


def test_a_fit_of_many_passes_after_a_merge():
    rng, n = np.random.default_rng(0), 24_000
    table = pd.DataFrame({"a": rng.normal(size=n), "key": rng.permutation(n)})
    table["y"] = np.sin(table["a"]) + 0.01 * rng.normal(size=n)
    lazy = merged(dd.from_pandas(table, npartitions=4))
    model = remote.fit(
        ProjectionPursuitRegressor(random_state=0), lazy[["a"]], lazy["y"]
    )
    assert model.score(table[["a"]], table["y"]) > 0.999


@settings(max_examples=30)
@given(*[st.lists(st.sampled_from([0, 1, 200, 350, N]), max_size=5)] * 2)
def test_any_two_ways_to_cut_the_rows(first, second):
    sizes = [tuple(np.diff([0, *sorted(cuts), N]).tolist()) for cuts in (first, second)]
    X = da.from_array(TABLE.to_numpy(), chunks=(sizes[0], 4))
    assert_paired(X, y=da.from_array(ROW, chunks=(sizes[1],)), w=ROW)


@pytest.mark.parametrize("method", ["disk", "tasks"])
def test_arrays_that_were_shuffled_into_other_chunks_are_refused(method):
    lazy = dd.from_pandas(TABLE, npartitions=6)
    X, y = (lazy.shuffle("key", npartitions=k, shuffle_method=method) for k in (6, 4))
    with pytest.raises(ValueError, match="X and y were shuffled into other chunks"):
        paired_chunks(X[["a", "b"]].values, y=y["y"].values)


def test_an_index_in_another_order_is_refused():
    lazy = dd.from_pandas(TABLE, npartitions=6)
    backwards = lazy["y"].map_partitions(lambda part: part[::-1])
    for y in backwards, lazy["y"].reset_index(drop=True).repartition(npartitions=2):
        with pytest.raises(
            ValueError, match="X and y have their index in other orders"
        ):
            dask.compute(*paired_chunks(lazy, y=y))
    assert_paired(lazy, y=lazy["y"].reset_index(drop=True))
