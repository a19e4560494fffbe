"""Draw the suites' error against fit time, from the tables in this folder."""

import re
from pathlib import Path

import matplotlib.pyplot as plt


def geometric_means(name):
    """Yield the last row of each table in a file, by column."""
    for line in Path(f"{name}.txt").read_text().splitlines():
        label, *cells = re.split(r"\s{2,}", line)
        if label == "case":
            columns = cells
        elif label == "geometric mean":
            yield dict(zip(columns, map(float, cells), strict=True))


figure, axes = plt.subplots(1, 2, figsize=(9, 3.8), layout="constrained")
measures = {"regression": "unexplained variance", "classification": "log loss"}
for ax, (name, measure) in zip(axes, measures.items(), strict=True):
    errors, seconds, *_ = geometric_means(name)
    for model, error in errors.items():
        point = seconds[model], error
        ax.plot(*point, "o", color="C3" if model == "ours" else "C0")
        ax.annotate(model, point, xytext=(5, 3), textcoords="offset points")
    ax.set(xscale="log", xlabel="seconds to fit", ylabel=measure, title=name)
    ax.margins(0.2)
    ax.set_ylim(bottom=0)
