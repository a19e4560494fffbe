"""Turn a parsed document of format 1 into format 2, which alone the reader knows."""

from .fields import Node


def migrate(root: Node) -> None:
    """Change a document of format 1 into format 2, in place.

    The document is not yet checked. Reach its parts through `Node`, so that a broken
    file is refused with the place of the fault.
    """
    root.value["version"] = 2
    if root["estimator"].value == "ProjectionPursuitTransformer":
        _migrate_transformer(root)


def _migrate_transformer(root: Node) -> None:
    """Restate the means and scales as an encoding that only standardises."""
    fit, parameters = root["fit"], root["parameters"].of(dict)
    count = len(fit["mean"].entries(root["n_features"].of(int)))
    parameters.setdefault("index", "negentropy")
    parameters["categorical_features"] = None  # Every column was read as numbers.
    fit.value["categories"] = [None] * count
    fit.value["encoding"] = {
        "source": list(range(count)),
        "slots": [],
        **{key: [0] * count for key in ("kind", "origin", "width")},
        **{key: [None] * count for key in ("fence_low", "fence_high", "low", "high")},
        **{key: fit[key].value for key in ("mean", "scale")},
    }
