import ast
from pathlib import Path

import numpy as np
from numpy.testing import assert_array_equal
from problems import simulate
from sklearn.metrics import r2_score

import projection_pursuit
from projection_pursuit import ProjectionPursuitRegressor
from projection_pursuit._core.fit import driver
from projection_pursuit._core.losses import SquaredError
from projection_pursuit._core.rows.source import Source

LAYERS = [
    "_utils",
    "_model",
    "_core.rows",
    "_core.losses",
    "_core.columns",
    "_core.terms",
    "_core.solver",
    "_core.search",
    "_core.prepare",
    "_core.detail",
    "_core.finalize",
    "_core.fit",
]


def fit(X, y, start=None, **params):
    settings = ProjectionPursuitRegressor(random_state=0, **params)._settings()
    arrays = X.copy(), y.copy(), np.ones(len(y))
    for array in arrays:
        array.flags.writeable = False
    return driver.fit(
        Source(*arrays, (None,) * X.shape[1]), SquaredError(), settings, start
    )[0]


def test_a_start_is_built_on_and_left_as_it_was():
    X, y, X_new, y_new, _ = simulate(n=12_000)
    start = fit(X[:300], y[:300], r=1)
    before = start.model.directions.copy()
    grown = fit(X, y, start)
    assert_array_equal(start.model.directions, before)
    assert_array_equal(grown.encoding.mean, start.encoding.mean)
    assert len(grown.model.directions) == 2
    assert r2_score(y_new, grown.model.eta(grown.encoding.encode(X_new.T))[0]) > 0.99


def test_imports_point_only_down_the_layers():
    root = Path(projection_pursuit.__file__).parent
    for rank, layer in enumerate(LAYERS):
        for path in root.joinpath(*layer.split(".")).glob("*.py"):
            for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
                if isinstance(node, ast.ImportFrom) and node.level > 1:
                    name = ".".join([*layer.split(".")[: 1 - node.level], node.module])
                    assert name.startswith(tuple(LAYERS[: rank + 1])), (path, name)
                elif isinstance(node, ast.ImportFrom | ast.Import) and rank:
                    assert "sklearn" not in ast.unparse(node), path
                    assert "matplotlib" not in ast.unparse(node), path
