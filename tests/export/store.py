"""Pin a new format: `python tests/export/store.py` stores models and their answers."""

import json
import sys
from pathlib import Path

import pandas as pd

from projection_pursuit.export import to_json
from projection_pursuit.export.json.document import VERSION

sys.path.insert(0, str(Path(__file__).parents[1]))
from export.cases import answers, case

#: For each file, the case that it holds.
CASES = {
    "regressor": "detail",
    "outputs": "detail outputs",
    "poisson": "poisson",
    "steps": "steps",
    "binary": "binary",
    "classes": "detail classes",
    "transformer": "transformer",
}


def store(folder):
    folder.mkdir()  # Fails for a format that is pinned already.
    for name, source in CASES.items():
        model, X, _ = case(source)
        X = X[-30:].astype(object)
        rows = X.where(X.notna(), None).to_dict("list")
        found = {k: v.tolist() for k, v in answers(model, pd.DataFrame(rows)).items()}
        (folder / f"{name}.json").write_text(to_json(model))
        (folder / f"{name}.expected.json").write_text(
            json.dumps({"rows": rows} | found)
        )


if __name__ == "__main__":
    store(Path(__file__).with_name(f"format_{VERSION}"))
