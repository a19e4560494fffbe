import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit, huber, softmax
from sklearn.metrics import log_loss, mean_pinball_loss, mean_tweedie_deviance

from projection_pursuit._core.losses.base import SquaredError
from projection_pursuit._core.losses.classes import Logistic, Softmax
from projection_pursuit._core.losses.scaled import Huber, Quantile
from projection_pursuit._core.losses.tweedie import Tweedie

RNG = np.random.default_rng(0)
ETA, WEIGHTS = RNG.normal(size=(3, 40)), RNG.uniform(0.5, 2, 40)
LABELS = RNG.integers(0, 3, (1, 40)).astype(float)


@pytest.mark.parametrize(
    ("loss", "eta", "Y"),
    [
        (SquaredError(), ETA, ETA[::-1]),
        (Huber(), ETA, 4 * ETA[::-1]),
        (Quantile(0.8), ETA, ETA[::-1]),
        (Tweedie(1.0), ETA[:1], LABELS),
        (Tweedie(1.5, np.array([[1], [2], [0.1]])), ETA, ETA[::-1].clip(0)),
        (Tweedie(2.0), ETA[:1], LABELS + 1),
        (Tweedie(3.0), ETA[:1], LABELS + 1),
        (Logistic(), ETA[:1], LABELS % 2),
        (Softmax(3), ETA, LABELS),
    ],
)
def test_the_residual_is_half_the_descent_of_the_deviance(loss, eta, Y):
    def deviance(eta):
        return loss.derivatives(eta, Y, WEIGHTS).deviance

    nudges = 1e-6 * np.eye(eta.size).reshape(-1, *eta.shape)
    descent = [(deviance(eta - d) - deviance(eta + d)) / 4e-6 for d in nudges]
    assert_allclose(
        loss.derivatives(eta, Y, WEIGHTS).residual.ravel(), descent, atol=1e-6
    )


def test_deviances_have_their_textbook_values():
    def mean(loss, eta, Y):
        return loss.derivatives(eta, Y, np.ones(40)).deviance / 40

    eta, y = ETA[:1], LABELS[0]
    assert_allclose(
        mean(Softmax(3), ETA, LABELS), 2 * log_loss(y, softmax(ETA.T, axis=1))
    )
    assert_allclose(
        mean(Logistic(), eta, LABELS % 2), 2 * log_loss(y % 2, expit(eta[0]))
    )
    assert_allclose(mean(Huber(), eta, 0 * eta), 2 * huber(1, eta).mean())
    pinball = mean_pinball_loss(y, eta[0], alpha=0.8)
    assert_allclose(mean(Quantile(0.8, bandwidth=1e-9), eta, LABELS), 2 * pinball)


@pytest.mark.parametrize(
    ("power", "textbook"),
    [
        (1, 1),
        (1 + 1e-13, 1),
        (1.5, 1.5),
        (1.999, 1.999),
        (2, 2),
        (2 + 1e-13, 2),
        (3, 3),
    ],
)
def test_the_tweedie_deviance_is_scikit_learns(power, textbook):
    Y = LABELS + (power >= 2)
    assert_allclose(
        Tweedie(power).derivatives(ETA[:1], Y, WEIGHTS).deviance / WEIGHTS.sum(),
        mean_tweedie_deviance(
            Y[0], np.exp(ETA[0]), sample_weight=WEIGHTS, power=textbook
        ),
    )
