import pytest
from hypothesis import settings

settings.register_profile(
    "quick", derandomize=True, deadline=None, max_examples=20, database=None
)
settings.load_profile("quick")


@pytest.fixture
def skl2onnx():
    return pytest.importorskip("skl2onnx")


@pytest.fixture(autouse=True, scope="session")
def small_samples():
    """Leave half of the rows to Dask's workers, as only a much larger table would."""
    with pytest.MonkeyPatch.context() as patch:
        rate = "projection_pursuit.dask._fit.sampling_rate"
        patch.setattr(rate, lambda n_rows: min(max(0.5, 20_000 / n_rows), 1))
        yield
