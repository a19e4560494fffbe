"""Write and read the top level of a document."""

import json
from numbers import Integral
from typing import Any

import numpy as np

from ..._classifier import ProjectionPursuitClassifier
from ..._transformer import ProjectionPursuitTransformer
from ..._utils.arrays import Array
from ..._utils.fields import Node
from ..._utils.validation import check_number
from .._estimators import ESTIMATORS, Estimator
from .._folding import folded
from .fit import read_fitted, read_views, write_fitted, write_views
from .migration import migrate
from .values import read_cells, read_value, write_cells, write_value

FORMAT, VERSION = "projection_pursuit", 3
MAX_SIZE = 2**27


def to_json(model: Any) -> str:
    """Return a fitted estimator as JSON that every later release can load.

    Parameters
    ----------
    model : fitted estimator
        A regressor, classifier or transformer of this package. A transformer whose
        `index` is a callable cannot be stored. Of a fitted search the best estimator is
        stored, and a `Pipeline`'s scalers are folded into a regressor or classifier.

    Returns
    -------
    str
        Strict JSON in ASCII, with the parameters and the whole fit.

    Examples
    --------
    >>> from projection_pursuit import ProjectionPursuitRegressor
    >>> from projection_pursuit.datasets import make_ridge_regression
    >>> from projection_pursuit.export import from_json, to_json
    >>> X, y = make_ridge_regression(200, random_state=0)
    >>> model = ProjectionPursuitRegressor(r=1, random_state=0).fit(X, y)
    >>> bool((from_json(to_json(model)).predict(X) == model.predict(X)).all())
    True
    """
    model = folded(model, targets=False)
    _check_parameters(model)
    names = getattr(model, "feature_names_in_", None)
    parameters = model.get_params(deep=False)
    document = {
        "format": FORMAT,
        "version": VERSION,
        "estimator": type(model).__name__,
        "parameters": {k: write_value(value, k) for k, value in parameters.items()},
        "n_features": int(model.n_features_in_),
        "feature_names": None if names is None else names.tolist(),
    }
    if isinstance(model, ProjectionPursuitClassifier):
        document["classes"] = write_cells(model.classes_, "classes_")
    if isinstance(model, ProjectionPursuitTransformer):
        document["fit"] = write_views(model)
    else:
        document["fit"] = write_fitted(model._fitted)
    return json.dumps(document, allow_nan=False, separators=(",", ":"))


def from_json(text: str | bytes, *, max_size: int = MAX_SIZE) -> Estimator:
    """Load an estimator that `to_json` stored. Nothing in the text is run.

    Parameters
    ----------
    text : str or bytes
        The JSON itself, not the name of a file.
    max_size : int, default=134_217_728
        The greatest length of `text` that is parsed.

    Returns
    -------
    estimator
        A fitted estimator with exactly the predictions of the one that was stored.

    Raises
    ------
    ValueError
        If the text is too long, of a newer version, or not a complete and consistent
        model.
    """
    if not isinstance(text, str | bytes):
        raise TypeError(
            f"text must be JSON as str or bytes, got {type(text).__name__}. To load a "
            "file, read it first."
        )
    if len(text) > check_number(max_size, "max_size", Integral, min_val=1):
        raise ValueError(
            f"The JSON has {len(text):,} characters, more than max_size={max_size:,}. "
            "Raise max_size if you trust it."
        )
    try:
        return _read(Node(json.loads(text, parse_constant=_refuse_constant)))
    except json.JSONDecodeError as error:
        raise ValueError(f"The text is truncated, or is not JSON: {error}.") from error
    except RecursionError as error:
        raise ValueError("The JSON is nested too deeply to be a model.") from error


def _refuse_constant(constant: str) -> None:
    raise ValueError(f"The JSON holds {constant}, but its numbers must be finite.")


def _read(root: Node) -> Estimator:
    root["format"].option(FORMAT)
    if (version := root["version"].of(int)) > VERSION:
        raise ValueError(
            f"The JSON is of format version {version}, newer than the {VERSION} that this "
            "release reads. Upgrade sklearn-projection-pursuit."
        )
    root["version"].require(version >= 1, "be 1 or more")
    migrate(root)
    model = ESTIMATORS[root["estimator"].option(*ESTIMATORS)]()
    parameters, known = root["parameters"], model.get_params()
    for name in parameters.of(dict):
        parameters.require(name in known, f"not have the unknown {name[:50]!r}")
        setattr(model, name, read_value(parameters[name]))

    model.n_features_in_ = n_columns = root["n_features"].of(int)
    root["n_features"].require(n_columns > 0, "be positive")
    if root["feature_names"].value is not None:
        names = [name.of(str) for name in root["feature_names"].entries(n_columns)]
        model.feature_names_in_ = np.array(names, dtype=object)
    if isinstance(model, ProjectionPursuitTransformer):
        read_views(root["fit"], model)
    elif isinstance(model, ProjectionPursuitClassifier):
        model.classes_ = _read_classes(root["classes"])
        model._state = read_fitted(root["fit"], n_columns, len(model.classes_))
    else:
        model._state = read_fitted(root["fit"], n_columns, None)
    _check_parameters(model)
    return model


def _read_classes(node: Node) -> Array:
    classes = read_cells(node)
    node.require(classes.ndim == 1 and len(classes) > 1, "list two or more labels")
    if classes.dtype == object:
        node.require([isinstance(label, str) for label in classes], "hold text")
    node.require(classes[:-1] < classes[1:], "be sorted and distinct")
    return classes


def _check_parameters(model: Any) -> None:
    """Check the parameters that a fitted estimator may still read."""
    try:
        if isinstance(model, ProjectionPursuitTransformer):
            model._search()
        else:
            model._settings()
            model._loss()
        if isinstance(model, ProjectionPursuitClassifier):
            model._costs()
    except (OverflowError, TypeError, ValueError) as error:
        raise ValueError(f"The model has an invalid parameter: {error}") from error
