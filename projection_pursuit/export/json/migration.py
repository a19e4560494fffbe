"""Turn a parsed document of format 1 into format 2, which alone the reader knows."""

from .fields import Node


def migrate(root: Node) -> None:
    """Change a document of format 1 into format 2, in place.

    The document is not yet checked. Reach its parts through `Node`, so that a broken
    file is refused with the place of the fault.
    """
    root.value["version"] = 2
