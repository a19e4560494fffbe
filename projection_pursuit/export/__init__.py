"""Take a fitted model out of Python: as JSON, C, ONNX or a one-line rule."""

from .c.model import to_c
from .json.document import from_json, to_json
from .onnx.api import register_onnx_converters, to_onnx
from .rule.fitting import to_rule
from .rule.rule import Rule

__all__ = [
    "Rule",
    "from_json",
    "register_onnx_converters",
    "to_c",
    "to_json",
    "to_onnx",
    "to_rule",
]
