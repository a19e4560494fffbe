"""Headers beside each other, and under compilers for other machines."""

import re
import shutil
from itertools import permutations

import numpy as np
import pytest
from export.cases import STORED, altered, case, raw_rows, thinned
from export.compiling import apply, build, needs_compilers, run
from numpy.testing import assert_allclose

from projection_pursuit.export import to_c

CROSS = {
    "x86_64-w64-mingw32-gcc": [],
    # avr-libc's float functions are aliases of those for its 32-bit double.
    "avr-gcc": ["-mmcu=atmega2560", "-Wno-double-promotion", "-Wno-float-conversion"],
}
PUMPS = {"pump": "stored regressor", "Pump": "stored outputs", "PUMP": "stored classes"}


@pytest.mark.parametrize("dtype", ["double", "float"])
@pytest.mark.parametrize("compiler", CROSS)
def test_headers_compile_cleanly_for_other_machines(compiler, dtype, tmp_path):
    if not shutil.which(compiler):
        pytest.skip(f"needs {compiler}")
    models = {n: case(f"stored {n}").model for n in STORED}
    # No table may pass 32 KB on AVR.
    models |= {
        "steps": case("steps").model,
        "detail": thinned(case("detail").model, 99),
    }
    files = {f"{n}.h": to_c(model, n, dtype) for n, model in models.items()}
    files["main.c"] = "".join(
        f"""#include "{n}.h"
        void call_{n}(const {dtype} *x, {dtype} *y) {{ {n}_predict(x, y); }}\n"""
        for n in models
    )
    build(tmp_path, files, compiler, ["-Os", "-c", *CROSS[compiler]])


@needs_compilers
def test_no_probability_is_zero_where_double_has_32_bits(tmp_path):
    model, X, _ = case("stored classes")
    model = altered(model, {"loadings": 1e4 * model._model.main.loadings})
    narrow = re.sub(r"\b(exp|log|fabs|copysign)\(", r"\1f(", to_c(model))
    narrow = re.sub(r"(\d\.\d+(e[-+]\d+)?)", r"\1f", narrow).replace("double", "float")
    found = apply(tmp_path, narrow, raw_rows(model, X), "float")[:, :-1]
    assert found.min() == np.finfo(np.float32).tiny
    assert_allclose(found.sum(axis=1), 1, rtol=1e-6)


def program(names, macros):
    """Return the files of a program that includes these pumps, and prints macros."""
    files = {f"{i}.h": to_c(case(PUMPS[n]).model, n) for i, n in enumerate(names)}
    includes = "".join(f'#include "{file}"\n' for file in files)
    prints = "".join(f'printf("%d ", {macro});' for macro in macros)
    main = f"#include <stdio.h>\n{includes}int main(void) {{ {prints} return 0; }}\n"
    return files | {"main.c": main}


@needs_compilers
@pytest.mark.parametrize("names", list(permutations(PUMPS)), ids=" ".join)
def test_names_that_differ_only_in_case_keep_their_own_sizes(names, tmp_path):
    files = program(names, [f"{name}_N_OUTPUTS" for name in PUMPS])
    assert run(tmp_path, files) == b"1 2 3 "


@needs_compilers
def test_a_macro_in_capitals_serves_unless_it_is_ambiguous(tmp_path):
    assert run(tmp_path, program(["Pump"], ["PUMP_N_OUTPUTS"])) == b"2 "
    assert run(tmp_path, program(["pump", "Pump"], ["PUMP_N_FEATURES"])) == b"9 "
    with pytest.raises(AssertionError, match="ambiguous_use_Pump_N_OUTPUTS"):
        run(tmp_path, program(["pump", "Pump"], ["PUMP_N_OUTPUTS"]))
