import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from projection_pursuit._explore.sphering import find_sphering


@given(n=st.integers(2, 30), p=st.integers(1, 30), rank=st.integers(1, 8))
def test_a_table_of_any_shape_is_sphered_at_its_rank(n, p, rank):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(p, rank)) @ rng.normal(size=(rank, n))
    X -= X.mean(axis=1, keepdims=True)
    sphering, rank = find_sphering(X, most=30), min(n - 1, p, rank)
    Z = sphering.matrix @ X
    assert_allclose(Z @ Z.T / n, np.eye(rank), atol=1e-8)
    assert_allclose(sphering.variances, np.linalg.svdvals(X)[:rank] ** 2 / n)
    back = sphering.from_columns(sphering.to_columns(np.eye(rank)))
    assert_allclose(back, np.eye(rank), atol=1e-8)
