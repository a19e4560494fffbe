"""How kernels are compiled, and kept on disk."""

from collections.abc import Callable
from functools import partial
from typing import TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., object])

_compile = partial(
    numba.njit, nogil=True, error_model="numpy", fastmath={"contract", "reassoc"}
)


def kernel(function: Function) -> Function:
    """Compile `function` on first use, and keep the result on disk.

    Numba renews that only when the kernel's own file changes. So a kernel must not call
    a kernel, or read a constant, of another file.
    """
    try:
        return cast(Function, _compile(cache=True)(function))
    except RuntimeError:  # No folder is writable, which must not stop the import.
        return cast(Function, _compile()(function))
