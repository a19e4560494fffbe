import io
import subprocess
import sys
from xml.etree import ElementTree

import matplotlib.pyplot as plt
import pytest
from fitted_models import AWKWARD, awkward, bare, two_terms

from projection_pursuit import plotting

PLOTS = {
    "directions": lambda model, X, y: plotting.plot_projection_directions(model),
    "ridges": plotting.RidgeFunctionDisplay.from_estimator,
    "projections": plotting.ProjectionDisplay.from_estimator,
    "training": lambda model, X, y: plotting.TrainingDisplay.from_estimator(model),
}


def saved(kind):
    with plt.rc_context({"svg.fonttype": "none"}), io.BytesIO() as file:
        plt.savefig(file, format=kind, dpi=40)
        return file.getvalue()


def test_matplotlib_is_imported_only_to_draw():
    code = (
        "import sys, projection_pursuit as pp;"
        "print(pp.plotting.TrainingDisplay.__name__, pp.inspection.__name__,"
        "'matplotlib' in sys.modules)"
    )
    printed = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert printed.split() == [
        "TrainingDisplay",
        "projection_pursuit.inspection",
        "False",
    ]


@pytest.mark.filterwarnings("ignore:Glyph")  # A Chinese font may not be installed.
def test_awkward_names_stay_text():
    model, X, y = awkward()
    plotting.plot_projection_directions(model)
    texts = set(ElementTree.fromstring(saved("svg")).itertext())
    assert texts >= {name.replace("\n", r"\n") for name in AWKWARD}
    for name in "ridges", "projections":
        PLOTS[name](model, X, y, feature_names=[f"$^{k}^$" for k in range(6)])
        assert f"$^{model.directions_[0].argmax()}^$".encode() in saved("svg")


@pytest.mark.filterwarnings("error:Glyph")
def test_a_character_that_the_default_font_lacks_comes_from_another():
    # Matplotlib's own STIX fonts have this one.
    ax = plotting.plot_projection_directions(two_terms()[0], ["\u24b6"] * 6)
    ax.figure.draw_without_rendering()
    assert len(ax.get_yticklabels()[0].get_fontfamily()) == 2


@pytest.mark.parametrize("plot", PLOTS.values(), ids=PLOTS)
def test_a_stored_model_gives_the_same_picture(plot):
    model, X, y, _ = two_terms()
    plot(model, X, y)
    expected = saved("raw")
    plot(bare(model), X, y)
    assert saved("raw") == expected
