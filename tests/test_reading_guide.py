import doctest
from pathlib import Path

import matplotlib.pyplot as plt


def test_the_examples_run():
    plt.switch_backend("agg")
    guide = Path(__file__).parents[1] / "doc" / "reading.rst"
    result = doctest.testfile(str(guide), module_relative=False, encoding="utf-8")
    plt.close("all")
    assert result.attempted > 0
    assert not result.failed
