import numpy as np
import pytest
from export.cases import FITS, case, raw_rows
from export.compiling import apply, needs_compilers
from numpy.testing import assert_allclose
from problems import fit

from projection_pursuit.export import to_c
from projection_pursuit.inspection import novelty


def in_c(model, rows, dtype, folder):
    header = to_c(model, "real", dtype) + (
        "#define MODEL_N_FEATURES REAL_N_FEATURES\n#define MODEL_N_OUTPUTS 1\n"
        "#define model_predict(x, out) (out[0] = real_novelty(x))\n"
    )
    return apply(folder, header, rows, dtype)[:, 0]


@needs_compilers
@pytest.mark.parametrize(("dtype", "tolerance"), [("double", 1e-9), ("float", 1e-3)])
@pytest.mark.parametrize("name", [name for name in FITS if "transformer" not in name])
def test_novelty_is_that_of_python(name, dtype, tolerance, tmp_path):
    model, X, _ = case(name)
    found = in_c(model, raw_rows(model, X), dtype, tmp_path)
    assert_allclose(found, novelty(model, X), rtol=tolerance)


@needs_compilers
def test_columns_in_several_runs_and_a_constant(tmp_path):
    X = np.random.default_rng(0).normal(size=(200, 131)).cumsum(axis=1)
    X[:-1, 5], X[-2, 130] = 0.1, np.nan
    model = fit(X[:150], X[:150, 0], r=1)
    assert_allclose(in_c(model, X, "double", tmp_path), novelty(model, X), rtol=1e-9)


def test_predictions_are_exported_without_it_if_need_be():
    X = np.random.default_rng(0).normal(size=(100, 2))
    assert "model_novelty" not in to_c(fit(X, X[:, 0], r=1), novelty=False)
    assert "model_novelty" not in to_c(case("stored regressor").model)
    header = to_c(fit(X * [1, 0] + [0, 1e200], X[:, 0], r=1), dtype="float")
    assert "no function for novelty. The model has numbers beyond" in header
