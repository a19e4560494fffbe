"""Kernels are kept on disk where they can be, and never give old code."""

import ast
import os
import subprocess
import sys
from pathlib import Path

import projection_pursuit

SOURCE = (
    "from projection_pursuit._utils.jit import kernel\n"
    "@kernel\ndef double(x):\n    return 2 * x\n"
)
#: All that a kernel may take from outside its file. None changes with this package.
LIBRARIES = {"numpy", "math", "numba"}


def is_cached(folder, **environment):
    """Call the kernel in a new process, and say whether it was read from disk."""
    code = "from module import double as f; print(f(4), bool(f.stats.cache_hits))"
    env = {k: v for k, v in os.environ.items() if not k.startswith("NUMBA_")}
    printed = subprocess.check_output(
        [sys.executable, "-c", code], cwd=folder, env=env | environment, text=True
    )
    return {"8 True": True, "8 False": False}[printed.strip()]


def test_another_process_uses_the_cache(tmp_path):
    (tmp_path / "module.py").write_text(SOURCE)
    assert [is_cached(tmp_path), is_cached(tmp_path)] == [False, True]


def test_a_read_only_install_still_imports(tmp_path):
    (tmp_path / "module.py").write_text(SOURCE)
    # A file in a folder's place stops even root, whom permissions do not.
    (blocked := tmp_path / "__pycache__").touch()
    homes = dict.fromkeys(["HOME", "XDG_CACHE_HOME"], str(blocked))
    assert not is_cached(tmp_path, **homes)
    assert not list(tmp_path.rglob("*.nbi"))


def foreign_names(source):
    """Return the names that a file's kernels take from another, but for libraries."""
    tree = ast.parse(source)
    imported = {
        alias.asname or alias.name.partition(".")[0]
        for node in ast.walk(tree)
        if isinstance(node, ast.Import | ast.ImportFrom)
        for alias in node.names
        if (getattr(node, "module", None) or alias.name).partition(".")[0]
        not in LIBRARIES
    }
    kernels = [
        node
        for node in ast.walk(tree)
        if isinstance(node, ast.FunctionDef)
        and "kernel" in map(ast.unparse, node.decorator_list)
    ]
    # A constant that is computed from another file's is as stale as that one.
    for node in tree.body:
        if isinstance(node, ast.Assign) and names([node.value]) & imported:
            imported |= names(node.targets)
    return set().union(*(names(kernel.body) & imported for kernel in kernels))


def names(nodes):
    return {n.id for node in nodes for n in ast.walk(node) if isinstance(n, ast.Name)}


def test_no_kernel_calls_a_kernel_or_reads_a_constant_of_another_file():
    files = Path(projection_pursuit.__file__).parent.rglob("*.py")
    found = {str(file): foreign_names(file.read_text("utf-8")) for file in files}
    assert len(found) > 100
    assert {file: taken for file, taken in found.items() if taken} == {}


def test_such_kernels_would_be_found():
    source = (
        "import numpy as np\nfrom .other import STEP, inner\nHALF = STEP / 2\n"
        "@kernel\ndef outer(x):\n    return np.exp(inner(x)) + HALF\n"
    )
    assert foreign_names(source) == {"inner", "HALF"}
