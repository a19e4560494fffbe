import numpy as np
import pandas as pd
import pytest
from fitted_models import two_terms
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from PIL import Image
from scipy import stats
from scipy.linalg import subspace_angles
from sklearn.datasets import load_wine
from sklearn.decomposition import PCA

from projection_pursuit import ProjectionPursuitTransformer
from projection_pursuit._explore.sphering import Sphering, unit
from projection_pursuit._explore.tour import from_principal_plane
from projection_pursuit.plotting import TourDisplay

X, y = load_wine(return_X_y=True, as_frame=True)


def draw(*args, **params):
    display = TourDisplay.from_estimator(*args, **params)
    # The first drawing starts the animation, which otherwise warns when it is deleted.
    display.figure_.canvas.draw()
    display.show_frame(-1)
    return display


def views(X=X, y=None, **params):
    return ProjectionPursuitTransformer(random_state=0, **params).fit(X, y)


@given(seed=st.integers(0, 10_000), p=st.integers(2, 6))
def test_the_plane_turns_evenly_by_the_shortest_way(seed, p):
    end = np.linalg.qr(np.random.default_rng(seed).normal(size=(p, 2)))[0].T
    times = np.linspace(0, 1, 41)
    frames = from_principal_plane(Sphering(np.eye(p), np.ones(p)), unit(end), times)
    assert_allclose(np.abs(frames[0]), np.eye(2, p), atol=1e-9)
    assert_allclose(frames[-1], end, atol=1e-9)
    assert_allclose(frames @ frames.mT - np.eye(2), 0, atol=1e-7)
    angles = np.array([subspace_angles(frame.T, frames[0].T) for frame in frames])
    assert_allclose(angles, np.outer(times, angles[-1]), atol=1e-6)
    assert np.abs(np.diff(frames, axis=0)).max() < np.pi / 40


@pytest.mark.parametrize(
    ("params", "terms"),
    [({"index": "holes", "n_components": 3}, (2, 0)), ({"index": "fisher"}, (0, 1))],
)
def test_the_rows_go_from_the_principal_components_to_the_view(params, terms):
    model = views(X, y == 0, **params)
    display = draw(model, X, terms=terms, n_frames=5)
    shown = display.artists_[0].get_offsets
    assert_allclose(shown(), stats.zscore(model.transform(X)[:, terms]), atol=1e-8)
    display.show_frame(0)
    principal = PCA(2).fit_transform(stats.zscore(X))
    assert_allclose(np.abs(shown()), np.abs(stats.zscore(principal)), atol=1e-8)
    assert display.ax_.get_title() == "Principal components"


def test_each_class_keeps_its_rows():
    display = draw(views(), X, y, n_frames=5, biplot=False)
    display.show_frame(2)
    for label, artist in enumerate(display.artists_):
        assert_allclose(
            artist.get_offsets(), display.rows[y == label] @ display.frames[2].T
        )
    assert not display.ax_.texts


def test_it_saves_as_a_gif_and_plays_in_a_notebook(tmp_path, monkeypatch):
    monkeypatch.setattr("projection_pursuit.plotting._tour.HELD", 1)
    raw = X.iloc[:, :4].set_axis(["$a^$", "<b>", "c", "d"], axis=1)
    raw = raw.assign(kind=pd.Categorical(y), c=raw["c"].mask(np.arange(len(y)) < 5))
    display = draw(views(raw), raw, raw["d"], n_frames=4)
    display.save(tmp_path / "tour.gif", dpi=30)
    with Image.open(tmp_path / "tour.gif") as gif:
        assert (gif.format, gif.n_frames) == ("GIF", 4)
    page = display._repr_html_()
    assert page.count("data:image/png") == 4
    assert "<b>" not in page


def test_bad_arguments_are_named():
    with pytest.raises(TypeError, match="tour needs a ProjectionPursuitTransformer"):
        draw(*two_terms()[:2])
    with pytest.raises(ValueError, match="n_components of 2 or more"):
        draw(views(n_components=1), X)
    with pytest.raises(ValueError, match="two different components"):
        draw(views(), X, terms=(1, 1))
    with pytest.raises(ValueError, match="n_frames"):
        draw(views(), X, n_frames=1)
