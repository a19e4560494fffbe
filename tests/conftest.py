import pytest
from hypothesis import settings

settings.register_profile(
    "quick", derandomize=True, deadline=None, max_examples=20, database=None
)
settings.load_profile("quick")


@pytest.fixture
def skl2onnx():
    return pytest.importorskip("skl2onnx")
