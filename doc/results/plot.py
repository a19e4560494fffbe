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
            pairs = zip(columns, cells, strict=True)
            yield {column: float(cell) for column, cell in pairs if cell != "n/a"}


figure, axes = plt.subplots(1, 2, figsize=(9, 3.4), layout="constrained")
measures = {"regression": "unexplained variance", "classification": "log loss"}
times = geometric_means("small_tables")
for ax, (name, measure), seconds in zip(axes, measures.items(), times, strict=True):
    errors = {m: e for m, e in next(geometric_means(name)).items() if m in seconds}
    for (model, error), marker in zip(errors.items(), "osD^vP", strict=True):
        color = "C3" if model == "ours" else "0.35"
        ax.plot(seconds[model], error, marker, color=color, label=model)
    ax.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False, handletextpad=0)
    ax.set(xscale="log", xlabel="seconds to fit", ylabel=measure, title=name)
    ax.set_ylim(0, 1.1 * max(errors.values()))
