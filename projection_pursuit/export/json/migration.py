"""Turn a parsed document into the newest format, which alone the reader knows."""

from dataclasses import replace
from types import SimpleNamespace
from typing import Any

import numpy as np

from ..._model.encoding import KINDS
from ..._model.kinds.base import INDEX
from ..._model.kinds.fenced import HIGH, LOW
from ..._model.parts import detail, ridges
from ..._model.times import ZONED
from ..._utils.fields import OF_Y, Field, Node, write_arrays
from .fit import ERRORS

#: Before format 3, each encoded column had a `kind`, which is a place in this list.
TAGS = "numbers", "levels", "missing", "scores", "waves"
FENCES = {"kind": Field("encoded", "int64")} | {
    key: field._replace(axes="encoded")
    for key, field in (("fence_low", LOW), ("fence_high", HIGH))
}
STAGE = {"directions": Field("terms encoded"), "pieces": Field("terms segments order")}
DETAIL = {
    "columns": detail.Detail.FIELDS["columns"],
    "weights": Field("small_terms used", "float32", packed=True),
    "intercept": Field("outputs", most=OF_Y),
    "share": Field(""),
}


def migrate(root: Node) -> None:
    """Change a document into the newest format, in place and a version at a time.

    The document is not yet checked. Reach into it through `Node`, so that a broken
    file is refused with the place of the fault.
    """
    for step in (_to_format_2, _to_format_3)[root["version"].value - 1 :]:
        step(root)


def _to_format_3(root: Node) -> None:
    """Count zoned dates in UTC, sort the columns by kind, and make lists of parts."""
    fit = root["fit"]
    kinds = fit["times"].of(list)
    fit.value["zones"] = ["UTC" if kind == ZONED else None for kind in kinds]
    _sort_by_kind(fit["encoding"])
    if root["estimator"].value == "ProjectionPursuitTransformer":
        return
    stages = fit["stages"].entries()
    for stage in stages:
        posterior = fit["posterior"].value if stage is stages[-1] else None
        main = stage.of(dict) | {"kind": ridges.RidgeTerms.KIND, "posterior": posterior}
        stage.value |= {"parts": [main, *_detail_parts(stage)], "doubt": None}
    outputs = stages[-1]["intercept"].of(list) if stages else []
    means = [[0.0] * len(outputs)] * len(kinds)
    fit.value |= {"found": [], "slopes": None, "mean_reasons": means}


def _sort_by_kind(node: Node) -> None:
    tags = node["kind"].array(INDEX, sizes := dict[str, int]())
    node["kind"].require((tags >= 0) & (tags < len(TAGS)), "be from 0 to 4")
    ends = node.arrays({"low": LOW, "high": HIGH}, sizes)
    middle = np.nan_to_num(ends["low"] / 2) + np.nan_to_num(ends["high"] / 2)
    node.value |= {"place": list(range(len(tags))), "middle": middle.tolist()}
    whole = {"slots": node["slots"].value, "values": node["scores"].value}
    for tag, name in enumerate(TAGS):
        chosen, kind = np.flatnonzero(tags == tag), dict(whole)
        for key in (key for key in KINDS[name].FIELDS if key not in whole):
            entries = node[key].entries(len(tags))
            kind[key] = [entries[e].value for e in chosen]
        node.value[name] = kind


def _detail_parts(stage: Node) -> list[dict[str, Any]]:
    """Return a detail, and ridge terms for its intercept and share of the main curves."""
    if (node := stage["detail"]).value is None:
        return []
    main = ridges.RidgeTerms(**stage.arrays(ridges.FIELDS, sizes := {"ends": 2}))
    old = SimpleNamespace(**node.arrays(DETAIL, sizes))
    old.reads, old.weights = detail.sparse(old.weights)
    weights = write_arrays(
        old, {k: detail.Detail.FIELDS[k] for k in ("reads", "weights")}
    )
    parts = [node.value | weights | {"kind": detail.Detail.KIND}]
    if old.share or old.intercept.any():
        with np.errstate(over="ignore"):  # Writing refuses it.
            loadings = np.vstack([old.share * main.loadings, old.intercept])
        # The last term is the constant 1, and none has a trend.
        terms = replace(
            main,
            directions=np.pad(main.directions, [(0, 1), (0, 0)]),
            grids=np.vstack([main.grids, [0, 1]]),
            bounds=np.vstack([main.bounds, [0, 1]]),
            offsets=np.append(main.offsets, len(main.pieces) + 1),
            pieces=np.vstack([main.pieces, np.eye(1, sizes["order"])]),
            trends=np.zeros(len(loadings)),
            reach=np.zeros(len(loadings)),
            loadings=loadings,
        )
        parts.append({"kind": terms.KIND} | terms.write())
    return parts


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
    """Add no scores or waves, and lift the fences of flags, which format 1 ignores."""
    for e in np.flatnonzero(
        node.arrays(FENCES, sizes)["kind"] == TAGS.index("missing")
    ):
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
