import doctest
from pathlib import Path

import pytest


def test_the_examples_of_the_guide_run():
    pytest.importorskip("onnxruntime")
    pytest.importorskip("skl2onnx")
    guide = Path(__file__).parents[2] / "doc" / "deployment.rst"
    failed, attempted = doctest.testfile(str(guide), module_relative=False)
    assert attempted and not failed
