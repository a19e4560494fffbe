import re
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from export.cases import (
    CASES,
    altered,
    case,
    classifier,
    outputs,
    raw_rows,
    regressor,
)
from export.compiling import apply, build, needs_compilers, run
from numpy.testing import assert_allclose, assert_array_equal
from problems import fit
from sklearn.base import is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import Ridge

from projection_pursuit import (
    ProjectionPursuitClassifier,
    ProjectionPursuitRegressor,
    ProjectionPursuitTransformer,
)
from projection_pursuit._core.terms.smoothers import smoother_of
from projection_pursuit.datasets import make_ridge_regression
from projection_pursuit.export import to_c, to_json

TOLERANCES = {"double": 1e-10, "float": 1e-4}


@needs_compilers
@pytest.mark.parametrize("dtype", TOLERANCES)
@pytest.mark.parametrize("name", CASES)
def test_c_predicts_as_python_does(name, dtype, tmp_path):
    model, X, spread = case(name)
    found = apply(tmp_path, to_c(model, dtype=dtype), raw_rows(model, X), dtype)
    if is_classifier(model):
        assert_array_equal(model.classes_[found[:, -1].astype(int)], model.predict(X))
        found = found[:, :-1]
    assert np.abs((found - outputs(model, X)) / spread).max() < TOLERANCES[dtype]


@needs_compilers
def test_the_longest_polynomial_agrees_as_far_as_python_can_evaluate_it(tmp_path):
    model = regressor(fit_type="polyfit", degree=12, smoothing=0.0)
    _, X, spread = case("squared_error")
    rows, expected = raw_rows(model, X), outputs(model, X)
    found = apply(tmp_path, to_c(model, dtype="float"), rows, "float")
    assert np.abs(found - expected).max() < 1e-4 * spread
    # Its huge powers cancel, so that Python's own rounding can pass 1e-10.
    sizes = np.abs(model._model.main.pieces).sum(axis=1) @ np.abs(
        model._model.main.loadings
    )
    found = apply(tmp_path, to_c(model), rows, "double")
    assert np.abs(found - expected).max() < 13 * np.finfo(float).eps * sizes


@needs_compilers
def test_float_keeps_a_column_whose_range_is_a_few_of_its_steps(tmp_path):
    rng = np.random.default_rng(0)
    X = 2.0**30 + 128 * rng.integers(10, size=(300, 2))
    model = fit(X, np.sin((X[:, 0] - 2**30) / 300) + (X[:, 1] - 2**30) / 1000)
    new = 2.0**30 + 128 * rng.integers(-6, 16, size=(200, 2))
    found = apply(tmp_path, to_c(model, dtype="float"), new, "float")
    assert_allclose(found[:, 0], model.predict(new), rtol=0, atol=1e-5)


@needs_compilers
def test_float_fences_let_the_same_cells_through(tmp_path):
    X = np.linspace(-1, 1, 50)[:, None]
    fences = {"fence_low": np.array([-0.1]), "fence_high": np.array([0.1])}
    model = altered(fit(X, X[:, 0]), numbers=fences)
    edge = np.float32(0.1)  # It is just above 0.1.
    new = np.outer([1, -1], [edge, np.nextafter(edge, 0)]).reshape(-1, 1)
    found = apply(tmp_path, to_c(model, dtype="float"), new, "float")
    assert_allclose(found[:, 0], model.predict(new), atol=1e-6)


@needs_compilers
def test_pieces_that_are_no_spline_are_kept_whole(tmp_path):
    model, X, _ = case("stored regressor")
    pieces = np.random.default_rng(0).normal(size=model._model.main.pieces.shape)
    model = altered(model, {"pieces": pieces})
    found = apply(tmp_path, to_c(model), raw_rows(model, X), "double")
    assert_allclose(found, outputs(model, X), rtol=0, atol=1e-10)


@needs_compilers
@pytest.mark.parametrize("dtype", TOLERANCES)
def test_no_probability_is_zero(dtype, tmp_path):
    model, X, _ = case("stored classes")
    model = altered(model, {"loadings": 1e4 * model._model.main.loadings})
    found = apply(tmp_path, to_c(model, dtype=dtype), raw_rows(model, X), dtype)[:, :-1]
    assert 0 < found.min() < 1e-37
    assert_allclose(found.sum(axis=1), 1, rtol=1e-6)


@needs_compilers
def test_any_index_outside_the_list_is_an_unseen_category(tmp_path):
    model, X, _ = case("stored regressor")
    rows, site = raw_rows(model, X)[[0] * 5], X.columns.get_loc("site")
    rows[:, site] = -1, -0.5, len(model._fitted.categories[site]), 1e300, -np.inf
    found = apply(tmp_path, to_c(model), rows, "double")
    assert_allclose(found[:, 0], model.predict(X[:1].assign(site="atlantis"))[0])


@needs_compilers
def test_a_model_of_constant_columns_compiles(tmp_path):
    model = fit(np.ones((10, 2)), np.arange(10.0))
    assert_allclose(apply(tmp_path, to_c(model), np.eye(2), "double"), 4.5)


@needs_compilers
@pytest.mark.parametrize("compiler", ["gcc", "g++"])
def test_users_text_stays_text(compiler, tmp_path):
    texts = ["$T $name", "<b>", "*/ x /*", 'a"b\\', "two\nlines", "温度1", "int", "??/"]
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(160, 8)), columns=texts)
    X[texts[2]] = rng.choice(texts, 160)
    model = ProjectionPursuitClassifier(1, random_state=0).fit(X, X[texts[2]])
    main = """#include <stdio.h>
        #include "model.h"
        int main(void) {
            int i;
            for (i = 0; i < MODEL_N_FEATURES; ++i) printf("%s|", model_feature_name(i));
            for (i = 0; i < MODEL_N_CLASSES; ++i) printf("%s|", model_class_label(i));
            for (i = 0; model_category_name(2, i); ++i)
                printf("%s|", model_category_name(2, i));
            return model_feature_name(-1) || model_category_name(0, 0);
        }\n"""
    printed = run(tmp_path, {"model.h": to_c(model), "main.c": main}, compiler)
    lines = printed.decode().replace("\r\n", "\n").split("|")
    assert lines == [*texts, *sorted(texts), *sorted(texts), ""]


@needs_compilers
def test_models_link_together_and_keep_their_labels(tmp_path):
    includes = '#include "one.h"\n#include "two.h"\n#include "one.h"\n'
    files = {
        "one.h": to_c(case("binary costs").model, "one", "float"),
        "two.h": to_c(classifier([3, 7], r=1), "Two_2"),
        "other.c": includes
        + """int other(void) {
            const float x[ONE_N_FEATURES] = {0};
            return one_classify(x);
        }\n""",
        "main.c": includes
        + """#include <stdio.h>
        int other(void);
        int main(void) {
            const float x[TWO_2_N_FEATURES] = {0};
            printf("%d %d %d", (int)one_class_label(0), (int)Two_2_class_label(1),
                   one_classify(x) == other());
            return 0;
        }\n""",
    }
    assert run(tmp_path, files) == b"-1 7 1"


@needs_compilers
@pytest.mark.skipif(not shutil.which("size"), reason="needs size")
@pytest.mark.parametrize("dtype", TOLERANCES)
@pytest.mark.parametrize("n_segments", [10, 80])
def test_three_terms_of_twelve_columns_take_under_4_kb(n_segments, dtype, tmp_path):
    model, smoother = (
        fit(*make_ridge_regression(random_state=0), r=3),
        smoother_of(3, n_segments),
    )
    curves = np.random.default_rng(0).normal(size=(3, smoother.size))
    # Warps and fences take tables of their own.
    widest = {"width": np.full(12, 0.7), "fence_high": 9 + np.arange(12.0)}
    stage = {
        "pieces": np.vstack(np.inner(curves, smoother.pieces)),
        "offsets": n_segments * np.arange(4),
        "directions": np.random.default_rng(0).normal(size=(3, 12)),
    }
    model = altered(model, stage, numbers=widest)
    source = f"void f(const {dtype} *x, {dtype} *y) {{ model_predict(x, y); }}\n"
    build(
        tmp_path,
        {"f.h": to_c(model, dtype=dtype), "f.c": '#include "f.h"\n' + source},
        options=["-Os", "-c"],
    )
    sizes = subprocess.check_output(["size", tmp_path / "f.o"], text=True)
    assert 500 < int(sizes.splitlines()[1].split()[0]) < 4096


@pytest.mark.parametrize("name", ["stored regressor", "binary", "transformer"])
def test_the_header_needs_only_math_h_and_has_no_python_spellings(name):
    header = to_c(case(name).model)
    assert re.findall("#include.*", header) == ["#include <math.h>"]
    assert not re.search(r"\b(inf|nan|True|False|None|np|malloc)\b", header)


def test_every_digit_is_kept():
    model = case("stored transformer").model
    centres = re.search(r"centre\[\d+\] = \{(.*?)\}", to_c(model), re.DOTALL)[1]
    assert (
        list(map(float, centres.split(",")))
        == model._projection.encoding.mean[:5].tolist()
    )


@pytest.mark.parametrize(
    "name", ["", "2nd", "a-b", "a b", "a\n", "é", "_a", "a_", "a__b", "int", "*/", None]
)
def test_a_bad_name_is_refused(name):
    with pytest.raises(ValueError, match="name must be a C identifier"):
        to_c(case("stored binary").model, name)


def test_a_bad_or_too_small_type_is_refused():
    with pytest.raises(ValueError, match="dtype must be one of 'double', 'float'"):
        to_c(case("stored binary").model, dtype="half")
    with pytest.raises(ValueError, match="beyond the range of float32"):
        to_c(regressor(lambda y: 1e60 * y, r=1), dtype="float")


@pytest.mark.parametrize("export", [to_c, to_json])
def test_unfitted_and_foreign_models_are_refused(export):
    for model in ProjectionPursuitRegressor(), ProjectionPursuitTransformer():
        with pytest.raises(NotFittedError):
            export(model)
    with pytest.raises(TypeError, match="got Ridge"):
        export(Ridge())
