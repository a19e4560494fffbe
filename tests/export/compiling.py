"""Build and run programs that use exported headers."""

import shutil
import subprocess

import numpy as np
import pytest

STRICT = ["-Wall", "-Wextra", "-Wconversion", "-Wdouble-promotion", "-Werror"]
STANDARDS = {"gcc": ["-std=c99"], "g++": ["-x", "c++", "-std=c++11"]}

needs_compilers = pytest.mark.skipif(
    not all(map(shutil.which, STANDARDS)), reason="needs gcc and g++"
)


def build(folder, files, compiler="gcc", options=("-o", "program.exe", "-lm")):
    """Write {name: text} into the folder, and compile those that end in .c."""
    for name, text in files.items():
        (folder / name).write_text(text, encoding="ascii")
    sources = [name for name in files if name.endswith(".c")]
    flags = [
        *STANDARDS[compiler[-3:]],
        *STRICT,
        "-pedantic",
        "-Wshadow",
        "-Wfloat-equal",
    ]
    done = subprocess.run(
        [compiler, *flags, *sources, *options],
        cwd=folder,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr


def run(folder, files, compiler="gcc"):
    build(folder, files, compiler)
    program = str(folder / "program.exe")
    return subprocess.run([program], cwd=folder, capture_output=True, check=True).stdout


def apply(folder, header, rows, dtype):
    """Return, for each row, what model_predict writes and then model_classify's index."""
    calls = ""
    if "model_predict" in header:
        calls += f"""{dtype} out[MODEL_N_OUTPUTS];
            model_predict(x, out);
            for (int k = 0; k < MODEL_N_OUTPUTS; ++k) {{
                printf("%.17g ", (double)out[k]);
            }}"""
    if "model_classify" in header:
        calls += 'printf("%d ", model_classify(x));'
    main = f"""#include <stdio.h>
        #include "model.h"
        int main(void) {{
            {dtype} x[MODEL_N_FEATURES];
            FILE *rows = fopen("rows", "rb");
            while (fread(x, sizeof x, 1, rows)) {{ {calls} }}
            return 0;
        }}\n"""
    (folder / "rows").write_bytes(rows.astype(dtype[0]).tobytes())
    files = {"model.h": header, "main.c": main}
    build(folder, files, "g++", ["-fsyntax-only"])
    return np.array(run(folder, files).split(), dtype=float).reshape(len(rows), -1)
