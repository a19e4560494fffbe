"""Names and numbers as text, for tables and plots alike."""

from typing import Any

import numpy as np


def outputs(estimator: Any) -> list[Any]:
    """Return the class, or else the position, that each output of eta stands for."""
    count = len(estimator._model.intercept)
    return getattr(estimator, "classes_", np.arange(count))[-count:].tolist()


def output_names(estimator: Any, transform: str = "{}") -> list[str]:
    """Say what each output of eta is. A regressor's target is written in `transform`."""
    fitted, labels = estimator._fitted, outputs(estimator)
    names = fitted.target_names
    if fitted.link in ("logit", "softmax"):
        start = "log odds of " if fitted.link == "logit" else "logit of "
        return [f"{start}{names[0] + '=' if names else ''}{label}" for label in labels]
    if len(names) != len(labels):
        names = ["y"] if fitted.single_output else [f"y[{k}]" for k in labels]
    start = "log mean of " if fitted.link == "log" else ""
    return [start + transform.format(name) for name in names]


def one_line(text: Any) -> str:
    """Spell out line breaks and control characters, which would wreck a layout."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in str(text))


def number(value: float, digits: int = 4) -> str:
    """Round to significant digits, and keep everyday sizes out of exponent form."""
    plain = 10**digits <= abs(value) < 1e7
    return f"{value:.0f}" if plain else f"{value + 0:.{digits}g}"
