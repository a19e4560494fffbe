"""BLAS has one thread wherever a fit runs, and its own number again afterwards."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from threading import local

import pytest
from threadpoolctl import LibController, ThreadpoolController

from projection_pursuit._utils import threads as module


class PerThreadBlas(LibController):
    """A library with a limit for each thread, as MKL has."""

    user_api, internal_api, prefix, filepath = "blas", "mkl", "libmkl_rt", "libmkl_rt"

    def __init__(self):
        self._own = local()

    def get_num_threads(self):
        return getattr(self._own, "count", 3)

    def set_num_threads(self, num_threads):
        self._own.count = num_threads

    def get_version(self):
        return None


@pytest.fixture(params=["installed", "per thread"])
def counts(request, monkeypatch):
    """Give a function that tells a thread its number of BLAS threads, at first not 1."""
    blas = ThreadpoolController().select(user_api="blas")
    if request.param == "per thread":
        blas.lib_controllers = [PerThreadBlas()]
    if not blas.lib_controllers:
        pytest.skip("This BLAS cannot be limited.")
    monkeypatch.setattr(module, "_blas", lambda: blas)
    with ExitStack() as stack:
        module._in_new_thread(lambda: stack.enter_context(blas.limit(limits=3)))
        yield lambda *_: {lib.num_threads for lib in blas.lib_controllers}


@pytest.mark.parametrize("first_ends_first", [True, False])
def test_fits_that_overlap(counts, first_ends_first):
    with ThreadPoolExecutor(1) as a, ThreadPoolExecutor(1) as b:
        before = [pool.submit(counts).result() for pool in (a, b)]
        running = [(a, ExitStack()), (b, ExitStack())]
        for pool, fit in running:
            pool.submit(fit.enter_context, module.threads(None)).result()
        while running:
            assert all(pool.submit(counts).result() == {1} for pool, _ in running)
            pool, fit = running.pop(0 if first_ends_first else -1)
            pool.submit(fit.close).result()
        assert [pool.submit(counts).result() for pool in (a, b)] == before


def test_workers_are_limited(counts):
    before = counts()
    with module.threads(2) as mapper:
        assert list(mapper(counts, range(8))) == [{1}] * 8
    assert counts() == before


def test_within_the_callers_own_limit(counts):
    with module._blas().limit(limits=2):
        before = counts()
        with module.threads(2) as mapper:
            assert [counts(), *mapper(counts, range(2))] == [{1}] * 3
        assert counts() == before
