"""The size and speed of exported models, and the time to export them."""

import shutil
import subprocess
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
from measure import print_table
from sklearn.neural_network import MLPRegressor

from projection_pursuit import ProjectionPursuitClassifier, ProjectionPursuitRegressor
from projection_pursuit.datasets import make_ridge_regression
from projection_pursuit.export import from_json, to_c, to_json, to_onnx, to_rule
from projection_pursuit.export.c.text import tables

# The entry point is compiled apart from the timer, so that no call is optimised away.
ENTRY = "void predict(const T *x, T *out) { model_predict(x, out); }\n"
TIMER = """
#include <stdio.h>
#include <time.h>
void predict(const T *x, T *out);
static T rows[1000][12];
int main(void) {
    T out;
    double best = 1e9;
    if (!fread(rows, sizeof rows, 1, fopen("rows", "rb"))) return 1;
    for (int round = 0; round < 7; ++round) {
        const clock_t start = clock();
        for (int i = 0; i < 100000; ++i) predict(rows[i % 1000], &out);
        const double ns = 1e4 * (double)(clock() - start) / CLOCKS_PER_SEC;
        best = ns < best ? ns : best;
    }
    printf("%g", best);
    return 0;
}
"""
# The inner loops run over the units, which lets the compiler use vector instructions.
NETWORK = """
static inline void model_predict(const T *x, T *out) {
    T hidden[200], sum = offset[0];
    for (int j = 0; j < 200; ++j) hidden[j] = bias[j];
    for (int i = 0; i < 12; ++i)
        for (int j = 0; j < 200; ++j) hidden[j] += first[i][j] * x[i];
    for (int j = 0; j < 200; ++j) hidden[j] = hidden[j] > 0 ? hidden[j] : 0;
    for (int j = 0; j < 200; ++j) sum += second[j] * hidden[j];
    *out = sum;
}
"""


def network_header(network, dtype):
    (first, second), (bias, offset) = network.coefs_, network.intercepts_
    arrays = {"first": first, "second": second[:, 0], "bias": bias, "offset": offset}
    lines = tables(**{name: array.astype(dtype[0]) for name, array in arrays.items()})
    return "\n".join(lines) + NETWORK


def size_and_speed(header, X, dtype):
    with tempfile.TemporaryDirectory() as folder:
        call = partial(subprocess.check_output, cwd=folder, text=True)
        Path(folder, "model.c").write_text(header + ENTRY)
        Path(folder, "timer.c").write_text(TIMER)
        X[:1000].astype(dtype[0]).tofile(Path(folder, "rows"))
        gcc, row = ["gcc", "-std=c99", f"-DT={dtype}"], {}
        for level in "-Os", "-O2":
            call([*gcc, level, "-c", "model.c"])
            sizes = call(["size", "model.o"]).splitlines()[1].split()
            row[f"bytes, {level}"] = f"{sum(map(int, sizes[:3])):,}"
        call([*gcc, "-O2", "timer.c", "model.o", "-o", "timer", "-lm"])
        ns = float(call([Path(folder, "timer")]))
        return row | {"ns a row, -O2": f"{ns:,.0f}"}


def compiled(choose):
    """Size and time three terms of 12 columns in C, and a detail, beside a 200-unit MLP."""
    if not (shutil.which("gcc") and shutil.which("size")):
        print("Skipping the C benchmark: it needs gcc and size.")
        return
    X, y = make_ridge_regression(1000, random_state=0)
    problems = {
        "1,000 rows": (X, y),
        "skewed columns": (np.exp(X), y),
        "noiseless": make_ridge_regression(20_000, noise=0, random_state=0),
    }
    writers = {}
    for name, (table, target) in problems.items():
        model = ProjectionPursuitRegressor(r=3, random_state=0).fit(table, target)
        name = f"ours, {name} ({len(model._model.main.pieces)} segments in all)"
        writers[name] = partial(to_c, model), table
    model = ProjectionPursuitRegressor(r=3, detail=True, random_state=0).fit(X, y)
    writers["ours, 1,000 rows, with a detail"] = partial(to_c, model), X
    for name, network in choose(
        {"MLP": MLPRegressor(hidden_layer_sizes=(200,), random_state=0)}
    ).items():
        writers[name] = partial(network_header, network.fit(X, y)), X
    rows = {
        f"{name}, {dtype}": size_and_speed(write(dtype=dtype), table, dtype)
        for name, (write, table) in writers.items()
        for dtype in ("double", "float")
    }
    print_table("One row in C", rows)


def timed(export):
    """Return the result, and the least of three CPU times in milliseconds."""
    times = []
    for _ in range(3):
        start = time.process_time()
        result = export()
        times.append(time.process_time() - start)
    return result, f"{1e3 * min(times):,.1f}"


def exporters(choose):
    """Time each exporter and the loader, on small and large classifiers."""
    rows = {}
    for n, p, r, detail in (
        (500, 12, 3, False),
        (500, 12, 3, True),
        (1000, 2000, 10, False),
    ):
        X, y = make_ridge_regression(n, p, random_state=0)
        model = ProjectionPursuitClassifier(
            r, detail=detail, backfit_maxiter=3, random_state=0
        )
        model.fit(X, y > np.median(y))
        exports = {
            "to_json": partial(to_json, model),
            "from_json": partial(from_json, to_json(model)),
            "to_c": partial(to_c, model),
            "to_onnx": lambda model=model: to_onnx(model).SerializeToString(),
            "to_rule": partial(to_rule, model, X),
            "to_rule, 3 columns": partial(to_rule, model, X, max_features=3),
        }
        for name, export in choose(exports).items():
            result, milliseconds = timed(export)
            row = rows.setdefault(name, {})
            size = f"{n:,} x {p:,}, r={r}" + ", detail" * detail
            row[f"{size}, ms"] = milliseconds
            if isinstance(result, str | bytes):
                row[f"{size}, kB"] = f"{len(result) / 1e3:,.1f}"
    print_table("Exporting", rows)
