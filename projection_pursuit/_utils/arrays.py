"""The types that the whole package shares."""

from collections.abc import Callable, Iterable
from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]
#: A `map` that keeps the order, perhaps on threads.
Mapper = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]
