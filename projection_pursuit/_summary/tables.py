"""Tables of text, laid out for a terminal or a notebook."""

from collections.abc import Sequence
from html import escape
from typing import NamedTuple
from unicodedata import combining, east_asian_width

from .text import one_line

#: Notebooks typeset whatever lies between dollar signs, except in these classes.
_NO_MATHS = "tex2jax_ignore mathjax_ignore"


class TextTable(NamedTuple):
    """Rows under a title. `sides` has "<" or ">" for each column; `header` may be empty."""

    title: str
    sides: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]

    def text(self) -> str:
        """Return the table as aligned lines."""
        lines = [list(map(one_line, row)) for row in (self.header, *self.rows) if row]
        widths = [max(map(_width, column)) for column in zip(*lines, strict=True)]
        if self.header:
            lines.insert(1, ["-" * width for width in widths])
        padded = ("  ".join(map(_pad, line, widths, self.sides)) for line in lines)
        return "\n".join([self.title, *map(str.rstrip, padded)])

    def html(self) -> str:
        """Return the table as an HTML element."""
        head = f"<thead>{self._row(self.header, 'th')}</thead>" if self.header else ""
        body = "\n".join(self._row(row, "td") for row in self.rows)
        style = "caption-side:top;text-align:left;font-weight:bold"
        top = f'<caption style="{style}">{_markup(self.title)}</caption>{head}'
        return f'<table class="{_NO_MATHS}">{top}<tbody>{body}</tbody></table>'

    def _row(self, cells: Sequence[str], tag: str) -> str:
        styles = {"<": "text-align:left", ">": "text-align:right"}
        pairs = zip(map(_markup, cells), map(styles.get, self.sides), strict=True)
        parts = (f'<{tag} style="{style}">{cell}</{tag}>' for cell, style in pairs)
        return f"<tr>{''.join(parts)}</tr>"


def _markup(text: str) -> str:
    return escape(one_line(text))


def _width(text: str) -> int:
    """Count a terminal's cells: two for a Chinese character, and none for an accent."""
    return sum(1 + (east_asian_width(c) in "WF") for c in text if not combining(c))


def _pad(text: str, width: int, side: str) -> str:
    spaces = " " * (width - _width(text))
    return text + spaces if side == "<" else spaces + text
