"""How kernels are compiled, and kept on disk."""

import pickle
from collections.abc import Callable, Iterator
from contextlib import suppress
from hashlib import sha256
from numbers import Number
from types import CodeType, ModuleType
from typing import Any, TypeVar, cast

import joblib
import numba
import numpy as np
from numba.core.caching import FunctionCache
from numba.core.serialize import dumps
from numba.extending import is_jitted

Function = TypeVar("Function", bound=Callable[..., object])


def kernel(function: Function) -> Function:
    """Compile `function` on first use, and keep the result on disk if possible."""
    compiled: Any = numba.njit(
        nogil=True, error_model="numpy", fastmath={"contract", "reassoc"}
    )(function)
    # Numba raises where no folder is writable; each process then compiles anew.
    with suppress(RuntimeError, AttributeError, OSError):
        compiled._cache = _Cache(compiled)
    return cast(Function, compiled)


class _Cache(FunctionCache):
    """Numba's cache, whose failures cost a compilation and no more."""

    def __init__(self, compiled: Any) -> None:
        super().__init__(compiled.py_func)
        self._cache_file: Any = _SealedFiles(self._cache_file, compiled)

    # Unpickling a damaged file can raise anything.
    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            return super().load_overload(sig, target_context)
        except Exception:
            with suppress(OSError):
                self.flush()  # Or a damaged index would never be replaced.
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(Exception):
            super().save_overload(sig, data)


class _SealedFiles:
    """Cache files that count only if they are whole, and of today's code.

    Numba looks at a kernel's own file alone, though it compiles in the kernels and
    constants of others. And after a failed write, its index points at an older file.
    """

    def __init__(self, files: Any, compiled: Any) -> None:
        self._files, self._compiled, self.flush = files, compiled, files.flush

    def _seal(self, key: Any, payload: bytes) -> bytes:
        made_of = (
            numba.__version__,
            repr(key),
            list(_ingredients(self._compiled, set())),
        )
        return sha256(joblib.hash(made_of, "sha1").encode() + payload).digest()

    def save(self, key: Any, data: Any) -> None:
        payload = dumps(data)
        self._files.save(key, (self._seal(key, payload), payload))

    def load(self, key: Any) -> Any:
        seal, payload = self._files.load(key) or (None, b"")
        return pickle.loads(payload) if seal == self._seal(key, payload) else None


def _ingredients(compiled: Any, seen: set[Any]) -> Iterator[Any]:
    """Yield the options, code and constants of a kernel and of those that it calls."""
    seen.add(compiled)
    function, names = compiled.py_func, list[str]()
    options = compiled.targetoptions
    yield repr({k: sorted(v) if isinstance(v, set) else v for k, v in options.items()})
    yield repr(function.__defaults__)
    codes = [function.__code__]
    for code in codes:  # Comprehensions and inner functions join the list.
        codes += [c for c in code.co_consts if isinstance(c, CodeType)]
        constants = [c for c in code.co_consts if not isinstance(c, CodeType)]
        yield repr((code.co_code, code.co_names, constants))
        names += code.co_names
    scopes = [function.__globals__]
    modules = (scopes[0].get(name) for name in names)
    scopes += [vars(module) for module in modules if isinstance(module, ModuleType)]
    for value in (scope.get(name) for scope in scopes for name in names):
        if is_jitted(value) and value not in seen:
            yield from _ingredients(value, seen)
        elif isinstance(value, Number | str | tuple | np.ndarray):
            yield joblib.hash(value, "sha1")
