"""Turn a parsed document into the newest format, which alone the reader knows."""

import numpy as np

from ..._model.encoding import GAP
from ..._model.times import ZONED
from .fields import Field, Node
from .fit import ENCODING, ERRORS

FENCES = {key: ENCODING[key] for key in ("kind", "fence_low", "fence_high")}
STAGE = {"directions": Field("terms encoded"), "pieces": Field("terms segments order")}


def migrate(root: Node) -> None:
    """Change a document into the newest format, in place and a version at a time.

    The document is not yet checked. Reach its parts through `Node`, so that a broken
    file is refused with the place of the fault.
    """
    for step in (_to_format_2, _to_format_3)[root["version"].value - 1 :]:
        step(root)


def _to_format_3(root: Node) -> None:
    """Count zoned dates in UTC."""
    kinds = root["fit"]["times"].of(list)
    root["fit"].value["zones"] = ["UTC" if kind == ZONED else None for kind in kinds]


def _to_format_2(root: Node) -> None:
    if root["estimator"].value == "ProjectionPursuitTransformer":
        _migrate_transformer(root)
        return
    fit, sizes = root["fit"], dict[str, int]()
    _migrate_encoding(fit["encoding"], sizes)
    stages = fit["stages"].entries()
    fit["stages"].require(len(stages), "not be empty")
    terms, segments = [_migrate_stage(stage, dict(sizes)) for stage in stages][-1]
    modes = fit["posterior"]["pieces"]
    shape = modes["shape"].of(list)
    modes.require(
        shape[:2] == [terms, segments],
        f"have shape (terms={terms}, segments={segments}, order, modes)",
    )
    shape[:2] = [terms * segments]
    if fit["errors"].value is not None:
        _migrate_errors(fit["errors"], sizes)
    fit.value |= {"detail_importance": 0.0, "held_out": None}
    fit.value |= {"novelty": None, "target_names": []}
    fit.value["times"] = [None] * len(fit["categories"].entries())


def _migrate_encoding(node: Node, sizes: dict[str, int]) -> None:
    """Add no scores or waves, and lift the fences of gaps, which format 1 does not read."""
    for e in np.flatnonzero(node.arrays(FENCES, sizes)["kind"] == GAP):
        node.value["fence_low"][e] = node.value["fence_high"][e] = None
    node.value["scores"] = []
    node.value["period"] = [0.0] * sizes["encoded"]
    node.value["harmonic"] = [0] * sizes["encoded"]


def _migrate_errors(node: Node, sizes: dict[str, int]) -> None:
    """Let the spread follow the prediction alone, and the target be any number."""
    outputs, knots = node["knots"].array(ERRORS["knots"], sizes).shape
    node.value |= {
        "power": [0.0] * outputs,
        "zero_odds": [[0.0] * knots] * outputs,
        "directions": [[[0.0] * sizes["encoded"]]] * outputs,
        "places": [[[1.0] * knots]] * outputs,
        "factors": [[[1.0] * knots]] * outputs,
        "nonnegative": [0] * outputs,
        "whole": [0] * outputs,
    }


def _migrate_stage(node: Node, sizes: dict[str, int]) -> tuple[int, int]:
    """Join the terms' pieces, keep curves flat past their bounds, and return the sizes."""
    pieces = node.arrays(STAGE, sizes)["pieces"]
    terms, segments, order = pieces.shape
    node.value |= {
        "offsets": [j * segments for j in range(terms + 1)],
        "pieces": pieces.reshape(-1, order).tolist(),
        "trends": [0.0] * terms,
        "reach": [0.0] * terms,
        "box": [[None, None]] * sizes["encoded"],
        "detail": None,
    }
    return terms, segments


def _migrate_transformer(root: Node) -> None:
    """Restate the means and scales as an encoding that only standardises."""
    fit, parameters = root["fit"], root["parameters"].of(dict)
    count = len(fit["mean"].entries(root["n_features"].of(int)))
    parameters.setdefault("index", "negentropy")
    parameters["categorical_features"] = None  # Every column was read as numbers.
    fit.value["categories"] = fit.value["times"] = [None] * count
    fit.value["encoding"] = {
        "source": list(range(count)),
        "slots": [],
        **{key: [0] * count for key in ("kind", "origin", "width")},
        **{key: [None] * count for key in ("fence_low", "fence_high", "low", "high")},
        **{key: fit[key].value for key in ("mean", "scale")},
    }
    _migrate_encoding(fit["encoding"], {})
