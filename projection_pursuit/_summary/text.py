"""Names and numbers as text, for tables and plots alike."""

from typing import Any

import numpy as np


def outputs(estimator: Any) -> list[Any]:
    """Return the class, or else the position, that each output of eta stands for."""
    count = len(estimator._model.intercept)
    return getattr(estimator, "classes_", np.arange(count))[-count:].tolist()


def output_names(estimator: Any) -> list[str]:
    """Say what each output of eta is."""
    fitted = estimator._fitted
    template = {
        "identity": "y" if fitted.single_output else "y[{}]",
        "log": "log mean of y",
        "logit": "log odds of {}",
        "softmax": "logit of {}",
    }[fitted.link]
    return [template.format(output) for output in outputs(estimator)]


def one_line(text: Any) -> str:
    """Spell out line breaks and control characters, which would wreck a layout."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in str(text))


def number(value: float, digits: int = 4) -> str:
    """Round to significant digits, and keep everyday sizes out of exponent form."""
    return (
        f"{value:.0f}" if 10**digits <= abs(value) < 1e7 else f"{value + 0:.{digits}g}"
    )
