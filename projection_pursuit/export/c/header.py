"""What the header of every model and rule has: its sizes and names.

Its functions are written with `$name` for the prefix, `$NAME` for that in capitals, `$T`
for the type, and `$f` for the suffix of that type's functions in math.h.
"""

import json
import re
from collections.abc import Sequence

import numpy as np

from ..._model.encoding import Categories
from ..._model.plan import Inputs
from ..._model.times import zone_of
from ..._tables.names import column_names
from ..._utils.arrays import Array
from .._estimators import Estimator
from .._plan import fit_of
from .text import C_TYPES, block, check_name, declared_bytes, function, string

_TEXT = "const char *"
_OPENING = """\
/* Written by projection_pursuit. C99 or C++; link with -lm.
   It reads {n_read:,} of {n_columns:,} columns. Its tables of numbers take {size:,} bytes.

   A row x holds $name_N_FEATURES raw cells, in the order of $name_feature_name.
   Give a time in seconds, and for a date count them from 1970 in UTC.{zones}
   Give a missing value as NAN. Do not compile with -ffast-math, which ignores it. */
#ifndef $name_H_INCLUDED
#define $name_H_INCLUDED

#include <math.h>
"""


def header(
    name: str,
    model: Estimator,
    inputs: Inputs,
    dtype: np.dtype,
    sizes: dict[str, int],
    functions: list[str],
    extras: Sequence[str] = (),
) -> str:
    """Return a header whose `functions` read the `inputs`. Its size leaves out `extras`."""
    check_name(name)
    fitted, columns = fit_of(model), list(map(string, column_names(model)))
    sizes = {"FEATURES": len(columns)} | sizes
    names = _lookup("The name of input column i.", _TEXT, "feature_name", columns)
    if any(levels is not None for levels in fitted.categories):
        names += _categories(fitted.categories)
    if (classes := getattr(model, "classes_", None)) is not None:
        sizes["CLASSES"] = len(classes)
        names += _labels(classes)
    lines = [
        _OPENING.format(
            n_read=len(inputs.columns()),
            n_columns=len(columns),
            size=declared_bytes(functions),
            zones="".join(
                f"\n   To x[{k}] add the offset from UTC that {zone} has at that instant."
                for k, kind in fitted.times.items()
                if (zone := zone_of(kind)) not in (None, "UTC")
            ),
        ),
        *_sizes(name, sizes),
        *names,
        *functions,
        *extras,
        "\n#endif\n",
    ]
    kind = C_TYPES[dtype.name]
    words = dict(name=name, NAME=name.upper(), T=kind, f="f" * (kind == "float"))
    return re.sub(r"\$(name|NAME|T|f)", lambda found: words[found[1]], "\n".join(lines))


def _sizes(name: str, sizes: dict[str, int]) -> list[str]:
    """Define each size under the name, and in capitals unless that is another's too."""
    named = [f"#define $name_N_{key} {size}" for key, size in sizes.items()]
    if name == name.upper():
        return [*(f"#undef $name_N_{key}" for key in sizes), *named]
    lines = [
        *named,
        "\n/* The same in capitals, unless a model whose name differs only in case has",
        "   other sizes. */",
        "#ifndef $NAME_H_INCLUDED",
    ]
    for key, size in sizes.items():
        macro = f"$NAME_N_{key}"
        lines += [
            f"#ifndef {macro}",
            f"#define {macro} {size}",
            f"#elif {macro} != {size}",
            f"#undef {macro}",
            f"#define {macro} ambiguous_use_$name_N_{key}",
            "#endif",
        ]
    return [*lines, "#endif"]


def _list(kind: str, literals: list[str]) -> list[str]:
    # Inside a function, a table takes no room in a program that does not call it.
    numbered = [f"/* {i} */ {literal}," for i, literal in enumerate(literals)]
    return block(f"static {kind}const table[] =", numbered, ";")


def _lookup(comment: str, kind: str, suffix: str, literals: list[str]) -> list[str]:
    choice = f"return i >= 0 && i < {len(literals)} ? table[i] : 0;"
    body = [*_list(kind, literals), choice]
    return function(comment, f"{kind}$name_{suffix}(int i)", body)


def _labels(classes: Array) -> list[str]:
    labels = classes.tolist()
    kind, literals = _TEXT, [string(str(k)) for k in labels]
    if classes.dtype.kind in "biuf" and all(abs(label) < 2**63 for label in labels):
        kind, literals = "long long ", [str(int(k)) for k in labels]
    return _lookup("The label of class i.", kind, "class_label", literals)


def _categories(categories: Categories) -> list[str]:
    body = ["(void)column;", "(void)i;"]
    for k, levels in enumerate(categories):
        if levels:
            texts = [string(c if isinstance(c, str) else json.dumps(c)) for c in levels]
            listed = f"if (column == {k} && i >= 0 && i < {len(levels)})"
            body += block(listed, [*_list(_TEXT, texts), "return table[i];"])
    return function(
        "Category i of a column, or a null pointer past the last. In a row, give a "
        "category as this index i, and one that is not listed as -1.",
        "const char *$name_category_name(int column, int i)",
        [*body, "return 0;"],
    )
