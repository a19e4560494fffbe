"""How kernels are compiled."""

from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., object])


def kernel(function: Function) -> Function:
    """Compile `function` on first use, and keep the result on disk if possible."""
    compiled = numba.njit(
        nogil=True, error_model="numpy", fastmath={"contract", "reassoc"}
    )(function)
    # Numba raises where no folder is writable; each process then compiles anew.
    with suppress(RuntimeError, AttributeError):
        compiled.enable_caching()
    return cast(Function, compiled)
