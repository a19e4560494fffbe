import doctest
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

ROOT = Path(__file__).parents[1]
PAGES = {
    path.name: path.read_text(encoding="utf-8")
    for path in [ROOT / "README.rst", *sorted(ROOT.glob("doc/*.rst"))]
}


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=[pytest.mark.skl2onnx] * ("import skl2onnx" in text))
        for name, text in PAGES.items()
        if ">>>" in text
    ],
)
def test_the_code_of_a_page_runs(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    plt.switch_backend("agg")
    page = doctest.DocTestParser().get_doctest(
        PAGES[name], {"__name__": "__main__"}, name, name, 0
    )
    result = doctest.DocTestRunner(verbose=False).run(page)
    plt.close("all")
    assert result.attempted and not result.failed
