import ast
from pathlib import Path

import numpy as np
from problems import simulate
from sklearn.metrics import r2_score

import projection_pursuit
from projection_pursuit import ProjectionPursuitRegressor
from projection_pursuit._core.fit import driver
from projection_pursuit._core.losses.base import SquaredError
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
    "_core.effects",
    "_core.detail",
    "_core.finalize",
    "_core.fit",
]


def test_the_callers_arrays_are_only_read():
    X, y, X_new, y_new, _ = simulate(n=12_000)
    arrays = X, y, np.ones(len(y))
    for array in arrays:
        array.flags.writeable = False
    settings = ProjectionPursuitRegressor(random_state=0)._settings()
    fitted, _ = driver.fit(Source(*arrays, (None,) * 8), SquaredError(), settings)
    assert r2_score(y_new, fitted.model.eta(fitted.encoding.encode(X_new.T))[0]) > 0.99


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
