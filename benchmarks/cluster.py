"""A Dask fit to more data than its workers may hold."""

import pickle
import time
from importlib.util import find_spec

import numpy as np
from measure import print_table

from projection_pursuit import ProjectionPursuitRegressor

CHUNK_ROWS, N_CHUNKS, N_COLUMNS, WORKER_LIMIT = 200_000, 100, 20, 1e9


def surface(X):
    z1, z2, z3 = (
        np.random.default_rng(100).normal(0, N_COLUMNS**-0.5, (3, N_COLUMNS)) @ X.T
    )
    return np.sin(2 * z1) + z2**2 / 2 + np.tanh(3 * z3)


def beyond_memory(choose):
    """Fit 3.2 GB of generated rows on two workers of 1 GB, and count the bytes moved."""
    if not find_spec("distributed"):
        print("Skipping beyond_memory: Dask is not installed.")
        return
    import dask
    import dask.array as da
    from distributed import Client, LocalCluster

    from projection_pursuit.dask import fit

    rng, n = da.random.default_rng(100), CHUNK_ROWS * N_CHUNKS
    X = rng.normal(size=(n, N_COLUMNS), chunks=(CHUNK_ROWS, -1))
    noise = rng.normal(0, 0.2, n, chunks=CHUNK_ROWS)
    y = X.map_blocks(surface, drop_axis=1, dtype=float) + noise
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    gathered = []
    with (
        LocalCluster(n_workers=2, memory_limit=WORKER_LIMIT, **options) as cluster,
        Client(cluster) as client,
    ):

        def counting(graph, keys, **_):
            results = client.get(graph, keys)
            gathered.append(len(pickle.dumps(results)))
            return results

        start = time.perf_counter()
        with dask.config.set(scheduler=counting):
            remote = fit(ProjectionPursuitRegressor(random_state=0), X, y)
        seconds = time.perf_counter() - start
    first = dask.compute(X[: 10**6], y[: 10**6])
    local = ProjectionPursuitRegressor(random_state=0).fit(*first)
    X_new = np.random.default_rng(0).normal(size=(100_000, N_COLUMNS))
    excess = [
        np.mean((m.predict(X_new) - surface(X_new)) ** 2) for m in (remote, local)
    ]
    row = dict(zip(["excess", "excess, 1,000,000 in memory"], excess, strict=True))
    print_table("Dask", {f"{n:,} x {N_COLUMNS}": {"seconds": seconds, **row}})
    print("\nBytes gathered by each pass:", *(f"{size:,}" for size in gathered))
