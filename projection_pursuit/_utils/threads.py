"""Threads: ours over blocks of rows, and none inside BLAS."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache
from numbers import Integral
from threading import Lock, Thread
from typing import Any

from joblib import effective_n_jobs
from threadpoolctl import ThreadpoolController

from .arrays import Mapper
from .validation import check_number

_lock = Lock()
_limits = ExitStack()
_users = 0


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


def _limit() -> Any:
    """Hold to one thread each BLAS that has more, as the current thread sees it."""
    busy = [lib.filepath for lib in _blas().lib_controllers if lib.num_threads != 1]
    return _blas().select(filepath=busy).limit(limits=1)


def _in_new_thread(action: Callable[[], object]) -> None:
    thread = Thread(target=action)
    thread.start()
    thread.join()


@contextmanager
def _serial_blas() -> Iterator[None]:
    """Hold BLAS to one thread until the last of any concurrent fits has ended.

    Its threads are slower on our small products, and would make sums vary by machine.
    """
    # Where the limit is one for the process (OpenBLAS), threadpoolctl lets no other thread
    # lift it while the one that set it lives. So a thread that ends at once sets it.
    global _users
    with _lock:
        if not _users:
            _in_new_thread(lambda: _limits.enter_context(_limit()))
        _users += 1
    try:
        with _limit():  # Elsewhere (MKL), each thread has a limit of its own.
            yield
    finally:
        with _lock:
            _users -= 1
            if not _users:
                _in_new_thread(_limits.close)


@contextmanager
def threads(n_jobs: int | None) -> Iterator[Mapper]:
    """Yield a `map` that runs on `n_jobs` threads and keeps the order."""
    if n_jobs is not None and check_number(n_jobs, "n_jobs", Integral) == 0:
        raise ValueError("n_jobs must not be 0.")
    n_threads = effective_n_jobs(n_jobs)
    with _serial_blas(), ThreadPoolExecutor(n_threads, initializer=_limit) as pool:
        yield pool.map if n_threads > 1 else map
