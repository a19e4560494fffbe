"""One task graph for several collections, so that their rows keep one order."""

import re
from collections.abc import Mapping
from functools import partial
from typing import Any
from uuid import uuid4

from dask.core import flatten
from dask.delayed import Delayed
from dask.highlevelgraph import HighLevelGraph

#: How Dask names the tasks that deal out a frame's rows, under each method of shuffling.
_DISK_WRITE = "shuffle-partition-"
_SHUFFLE = re.compile(
    rf"{_DISK_WRITE}|(shuffle|hash-join)-transfer|(simple|task)shuffle|broadcastjoin"
)
#: A sort has a task with this in its name for each chunk that it reads.
_SORT = "set_partitions_pre"


class SharedGraph:
    """The tasks of named collections, of which those in common run once.

    They are not optimised. Dask would narrow each collection to its own columns, and then
    shuffle it and merge its files apart from the others.
    """

    def __init__(self, collections: Mapping[str, Any]) -> None:
        tasks: dict[Any, Any] = {}
        keys, self._shuffles, self._sorted = {}, {}, {}
        for name, collection in collections.items():
            its_tasks = dict(collection.__dask_graph__())
            keys[name] = list(flatten(collection.__dask_keys__()))
            self._shuffles[name] = set(filter(_SHUFFLE.match, map(_name, its_tasks)))
            self._sorted[name] = sum(_SORT in _name(key) for key in its_tasks)
            tasks |= its_tasks
        _write_in_order(tasks)
        layer = f"rows-{uuid4().hex}"
        graph = HighLevelGraph.from_collections(layer, tasks)
        delayed = partial(Delayed, dsk=graph, layer=layer)
        self.chunks = {name: list(map(delayed, keys[name])) for name in keys}

    def apart(self, first: str, second: str, recut: bool) -> bool:
        """Tell whether each of two collections has a shuffle that the other lacks.

        Unless one is `recut`, that counts only if they were sorted from different chunks.
        Each then has its own divisions, and so its own order among ties.
        """
        a, b = self._shuffles[first], self._shuffles[second]
        m, n = self._sorted[first], self._sorted[second]
        return bool(a - b and b - a and (recut or (m and n and m != n)))


def _name(key: Any) -> str:
    return str(key[0] if isinstance(key, tuple) else key)


def _write_in_order(tasks: dict[Any, Any]) -> None:
    """Make each write of a shuffle on disk wait for the one before.

    Rows otherwise come out in the order that threads happened to write them. That differs
    between passes, and between arrays made from one frame, which have a shuffle each.
    """
    for key, task in tasks.items():
        if _name(key).startswith(_DISK_WRITE) and key[1]:
            tasks[key] = (_after, (key[0], key[1] - 1), *task)


def _after(_: None, write: Any, *arguments: Any) -> None:
    write(*arguments)
