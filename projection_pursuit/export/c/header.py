"""What the header of every model and rule has: sizes, names, and the weighted sums.

Its functions are written with `$name` for the prefix, `$NAME` for that in capitals, `$T`
for the type, and `$f` for the suffix of that type's functions in math.h.
"""

import json
from collections.abc import Sequence
from string import Template

from ..._model.encoding import Categories
from ..._utils.arrays import Array
from .._plan import Numbers, Sums
from .text import C_TYPES, block, check_name, function, loop, string, tables

_OPENING = """\
/* Written by projection_pursuit. C99 or C++; link with -lm.

   A row x holds $name_N_FEATURES raw cells, in the order of $name_feature_name.
   Give a gap as NAN, and do not compile with -ffast-math, which ignores it. */
#ifndef $name_H_INCLUDED
#define $name_H_INCLUDED

#include <math.h>
"""


def header(
    name: str,
    sums: Sums,
    *,
    columns: Sequence[str],
    categories: Categories,
    classes: Array | None,
    sizes: dict[str, int],
    functions: list[str],
) -> str:
    """Return a header whose `functions` can call `$name_sums`."""
    check_name(name)
    sizes = {"FEATURES": len(columns), "TERMS": len(sums.bias)} | sizes
    names = _lookup(
        "The name of input column i.",
        "const char *",
        "feature_name",
        list(map(string, columns)),
    )
    if any(levels is not None for levels in categories):
        names += _categories(categories)
    if classes is not None:
        sizes["CLASSES"] = len(classes)
        names += _labels(classes)
    lines = [
        _OPENING,
        *_sizes(name, sizes),
        *names,
        *_sums(sums),
        *functions,
        "\n#endif\n",
    ]
    kind = C_TYPES[sums.bias.dtype.name]
    return _Text("\n".join(lines)).substitute(
        name=name, NAME=name.upper(), T=kind, f="f" * (kind == "float")
    )


class _Text(Template):
    idpattern = "name|NAME|T|f"


def _sizes(name: str, sizes: dict[str, int]) -> list[str]:
    """Define each size under the name, and in capitals unless that is another's too."""
    own = [f"#define $name_N_{key} {size}" for key, size in sizes.items()]
    if name == name.upper():
        return [*(f"#undef $name_N_{key}" for key in sizes), *own]
    lines = [
        *own,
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


def _numbered(literals: list[str]) -> list[str]:
    return [f"/* {i} */ {literal}," for i, literal in enumerate(literals)]


def _lookup(comment: str, kind: str, suffix: str, literals: list[str]) -> list[str]:
    # Inside a function, a table takes no room in a program that does not call it.
    table = block(f"static {kind}const table[] =", _numbered(literals), ";")
    body = [*table, f"return i >= 0 && i < {len(literals)} ? table[i] : 0;"]
    return function(comment, f"{kind}$name_{suffix}(int i)", body)


def _labels(classes: Array) -> list[str]:
    comment, labels = "The label of class i.", classes.tolist()
    if classes.dtype.kind in "biuf" and all(abs(label) < 2**63 for label in labels):
        return _lookup(
            comment, "long long ", "class_label", [str(int(k)) for k in labels]
        )
    return _lookup(
        comment, "const char *", "class_label", [string(str(k)) for k in labels]
    )


def _categories(categories: Categories) -> list[str]:
    body = ["(void)column;", "(void)i;"]
    for k, levels in enumerate(categories):
        if levels:
            texts = [string(c if isinstance(c, str) else json.dumps(c)) for c in levels]
            table = block("static const char *const table[] =", _numbered(texts), ";")
            listed = f"if (column == {k} && i >= 0 && i < {len(levels)})"
            body += block(listed, [*table, "return table[i];"])
    return function(
        "Category i of a column, or a null pointer past the last. In a row, give a "
        "category as this index i, and one that is not listed as -1.",
        "const char *$name_category_name(int column, int i)",
        [*body, "return 0;"],
    )


def _each_term(line: str) -> list[str]:
    return loop("j", "$name_N_TERMS", line)


def _sums(sums: Sums) -> list[str]:
    body, parts = [*tables(bias=sums.bias), *_each_term("z[j] = 0;")], []
    if sums.numbers:
        parts.append((sums.numbers._asdict(), _add_number(sums.numbers)))
    if sums.gaps:
        add = _each_term("z[j] += effect[i][j];")
        parts.append(
            (sums.gaps._asdict(), ["if (v >= v) continue; /* It is no gap. */", *add])
        )
    if sums.levels:
        parts.append((sums.levels._asdict(), _add_level()))
    for arrays, lines in parts:
        count, cell = len(arrays["column"]), "x[column[i]]"
        if arrays["column"].tolist() == list(range(count)):
            arrays["column"], cell = None, "x[i]"
        cells = loop("i", count, f"$T v = {cell};", *lines)
        body += block("", [*tables(**arrays), *cells])
    if not parts:
        body.append("(void)x;")
    return function(
        "For use in this header: the row's weighted sum for each term.",
        "void $name_sums(const $T *x, $T *z)",
        [*body, *_each_term("z[j] += bias[j];")],
    )


def _add_number(numbers: Numbers) -> list[str]:
    lines = []
    if numbers.fence_low is not None:
        lines.append("if (!(v >= fence_low[i] && v <= fence_high[i])) continue;")
    else:
        # MinGW's isnan trips -Wconversion, and v != v trips -Wfloat-equal.
        lines.append("if (!(v >= v)) continue; /* It is a gap. */")
    lines.append("v -= centre[i];")
    if numbers.rest is not None:
        lines.append("v -= rest[i];")
    if numbers.low is not None:
        lines += ["v = v > low[i] ? v : low[i];", "v = v < high[i] ? v : high[i];"]
    if numbers.width is not None:
        warp = "v = copysign$f(log$f(1 + fabs$f(v) / width[i]), v) - mean[i];"
        lines += block("if (width[i] > 0)", [warp])
    return lines + _each_term("z[j] += weight[i][j] * v;")


def _add_level() -> list[str]:
    add = _each_term("z[j] += effect[first[i] + (int)v][j];")
    return ["if (!(v >= 0 && v < ($T)size[i])) continue;", *add]
