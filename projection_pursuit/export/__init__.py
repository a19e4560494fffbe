"""Take a fitted model out of Python."""

from ._json import from_json, to_json

__all__ = ["from_json", "to_json"]
