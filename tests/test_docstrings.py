import doctest
import pkgutil
from importlib import import_module

import pytest

import projection_pursuit


@pytest.mark.skl2onnx  # One module imports it.
def test_examples_in_docstrings_run():
    found = pkgutil.walk_packages(projection_pursuit.__path__, "projection_pursuit.")
    results = [doctest.testmod(import_module(module.name)) for module in found]
    assert sum(result.attempted for result in results) > 0
    assert not any(result.failed for result in results)
