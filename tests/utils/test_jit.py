"""The kernels' cache never gives old code, and its failures stop nothing."""

import errno
import importlib
import subprocess
import sys

import numba
import pytest
from numba.core.caching import IndexDataCacheFile

HEAD = "import numpy as np\nfrom projection_pursuit._utils.jit import kernel\n"
CALLEE = (
    HEAD + "STEP = 1\nTABLE = np.array([0])\n@kernel\ndef inner(x):\n    return 2 * x\n"
)
CALLER = (
    HEAD + "import callee\nfrom callee import STEP, inner\n"
    "@kernel\ndef outer(x):\n    return inner(x) + STEP + callee.TABLE[0]\n"
)


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Give a function that imports both files anew: the result, and if it was cached."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    (tmp_path / "callee.py").write_text(CALLEE)
    (tmp_path / "caller.py").write_text(CALLER)

    def run():
        try:
            outer = importlib.import_module("caller").outer
            return outer(10), bool(outer.stats.cache_hits)
        finally:
            del sys.modules["caller"], sys.modules["callee"]

    return run


def full_disk(*_):
    raise OSError(errno.ENOSPC, "No space left on device")


def test_another_process_uses_the_cache(run, tmp_path, monkeypatch):
    assert run() == (21, False)
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    code = "from caller import outer; assert outer(10) == 21 and outer.stats.cache_hits"
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)


@pytest.mark.parametrize(
    ("old", "new", "result"),
    [("2 * x", "3 * x", 31), ("STEP = 1", "STEP = 5", 25), ("[0]", "[7]", 28)],
)
def test_an_upgrade_of_another_file(run, tmp_path, old, new, result):
    run()
    (tmp_path / "callee.py").write_text(CALLEE.replace(old, new))
    assert [run(), run()] == [(result, False), (result, True)]


def zeroed(content):
    middle = len(content) // 4
    return content[:middle] + bytes(middle) + content[2 * middle :]


@pytest.mark.parametrize("damage", [lambda _: b"", lambda c: c[:-9], zeroed])
@pytest.mark.parametrize("pattern", ["*.nbi", "*.nbc"])
def test_a_damaged_file_is_replaced(run, tmp_path, pattern, damage):
    run()
    for file in tmp_path.rglob(pattern):
        file.write_bytes(damage(file.read_bytes()))
    assert [run(), run()] == [(21, False), (21, True)]


def test_a_full_disk(run, monkeypatch):
    monkeypatch.setattr(IndexDataCacheFile, "_open_for_write", full_disk)
    assert [run(), run()] == [(21, False)] * 2


def test_a_disk_that_fills_between_the_index_and_the_code(run, tmp_path, monkeypatch):
    run()
    (tmp_path / "caller.py").write_text(CALLER.replace("+ STEP", "- 2 * STEP"))
    monkeypatch.setattr(IndexDataCacheFile, "_save_data", full_disk)
    assert [run(), run()] == [(18, False)] * 2


def test_files_that_can_be_neither_read_nor_replaced(run, tmp_path):
    run()
    for file in list(tmp_path.rglob("*.nbi")):
        file.unlink()
        file.mkdir()
    assert run() == (21, False)
