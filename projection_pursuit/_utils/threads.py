"""Threads: ours over blocks of rows, and none inside BLAS."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache
from numbers import Integral
from threading import Lock

from joblib import effective_n_jobs
from threadpoolctl import ThreadpoolController

from .arrays import Mapper
from .validation import check_number

_controller = cache(ThreadpoolController)
_lock = Lock()
_limit = ExitStack()
_users = 0


@contextmanager
def _serial_blas() -> Iterator[None]:
    """Hold BLAS to one thread until the last of any concurrent fits has ended.

    Its threads are slower on our small products, and would make sums vary by machine.
    """
    global _users
    with _lock:
        if not _users:
            _limit.enter_context(_controller().limit(limits=1, user_api="blas"))
        _users += 1
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if not _users:
                _limit.close()


@contextmanager
def threads(n_jobs: int | None) -> Iterator[Mapper]:
    """Yield a `map` that runs on `n_jobs` threads and keeps the order."""
    if n_jobs is not None and check_number(n_jobs, "n_jobs", Integral) == 0:
        raise ValueError("n_jobs must not be 0.")
    n_threads = effective_n_jobs(n_jobs)
    with _serial_blas(), ThreadPoolExecutor(n_threads) as pool:
        yield pool.map if n_threads > 1 else map
