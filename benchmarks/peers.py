"""The models that we compare with, each at its defaults."""

import shutil
import subprocess
import tempfile
import time
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import (
    HistGradientBoostingClassifier,
    HistGradientBoostingRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, Matern, WhiteKernel
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from projection_pursuit import ProjectionPursuitClassifier, ProjectionPursuitRegressor

MODULES = {
    "skpp": "skpp",
    "CatBoost": "catboost",
    "LightGBM": "lightgbm",
    "EBM": "interpret",
    "pyGAM": "pygam",
    "glum": "glum",
    "smoother": "statsmodels",
}
R_SCRIPT = """
a <- commandArgs(TRUE); p <- as.integer(a[2]); terms <- as.integer(a[3])
read <- function(name) {
  path <- file.path(a[1], name)
  readBin(path, "double", file.size(path) / 8)
}
X <- matrix(read("X"), ncol = p, byrow = TRUE); y <- read("y")
invisible(ppr(matrix(rnorm(60), 30), rnorm(30), nterms = 1))
start <- Sys.time()
model <- ppr(X, y, nterms = terms, max.terms = max(terms, 5))
seconds <- as.numeric(Sys.time() - start, units = "secs")
predicted <- predict(model, matrix(read("new"), ncol = p, byrow = TRUE))
writeBin(c(seconds, as.numeric(predicted)), file.path(a[1], "out"))
"""


def scaled(model):
    return make_pipeline(StandardScaler(), model)


def mlp(hidden=200):
    network = MLPRegressor(hidden_layer_sizes=[hidden], max_iter=1000, random_state=0)
    return scaled(TransformedTargetRegressor(network, transformer=StandardScaler()))


def timed(model, method="predict"):
    """Make a runner: (X, y, X_new) -> (predictions, seconds to fit)."""

    def run(X, y, X_new):
        start = time.perf_counter()
        model.fit(X, y)
        seconds = time.perf_counter() - start
        return getattr(model, method)(X_new), seconds

    return run


def r_ppr(terms=3):
    """Make a runner for R's ppr, warm and timed inside R."""

    def run(X, y, X_new):
        with tempfile.TemporaryDirectory() as folder:
            for name, values in {"X": X, "y": y, "new": X_new}.items():
                np.asarray(values, dtype=float).tofile(Path(folder, name))
            script = Path(folder, "fit.R")
            script.write_text(R_SCRIPT)
            command = ["Rscript", script, folder, str(X.shape[1]), str(terms)]
            subprocess.run(command, check=True)
            seconds, *predicted = np.fromfile(Path(folder, "out"))
        return np.array(predicted), seconds

    return run


def skpp(X, y, X_new):
    from skpp import ProjectionPursuitRegressor as Peer

    return timed(Peer(r=3, random_state=0))(X, y, X_new)


def catboost(kind):
    import catboost

    model = getattr(catboost, f"CatBoost{kind.title()}")
    return model(thread_count=1, random_seed=0, verbose=0, allow_writing_files=False)


def lightgbm(kind):
    import lightgbm

    return getattr(lightgbm, f"LGBM{kind.title()}")(
        n_jobs=1, random_state=0, verbose=-1
    )


def ebm(kind):
    from interpret import glassbox

    model = getattr(glassbox, f"ExplainableBoosting{kind.title()}")
    return model(outer_bags=2, n_jobs=1, random_state=0)


def optional(kind, method):
    """Make the runners of the peers that are imported only if they are run."""
    makers = {"CatBoost": catboost, "LightGBM": lightgbm, "EBM": ebm}
    return {
        name: lambda *data, make=make: timed(make(kind), method)(*data)
        for name, make in makers.items()
    }


def installed(runners):
    """Leave out, and name, the peers that are not installed."""
    present = {name: find_spec(module) for name, module in MODULES.items()}
    present["R ppr"] = present["lme4"] = present["mgcv"] = shutil.which("Rscript")
    for name in runners:
        if not present.get(name, True):
            print(f"Skipping {name}: it is not installed.")
    return {name: run for name, run in runners.items() if present.get(name, True)}


def regressors():
    kernel = ConstantKernel() * Matern(nu=2.5) + WhiteKernel()
    return {
        "ours": timed(ProjectionPursuitRegressor(random_state=0)),
        "ridge": timed(scaled(RidgeCV())),
        **optional("regressor", "predict"),
        "MLP": timed(mlp()),
        "boosting": timed(HistGradientBoostingRegressor(random_state=0)),
        "forest": timed(RandomForestRegressor(random_state=0)),
        "GP": timed(scaled(GaussianProcessRegressor(kernel, normalize_y=True))),
        "R ppr": r_ppr(),
        "skpp": skpp,
    }


def classifier_models():
    network = MLPClassifier(hidden_layer_sizes=[200], max_iter=1000, random_state=0)
    return {
        "ours": ProjectionPursuitClassifier(random_state=0),
        "logistic": scaled(LogisticRegression()),
        "MLP": scaled(network),
        "SVM": scaled(CalibratedClassifierCV(SVC(), ensemble=False)),
        "boosting": HistGradientBoostingClassifier(random_state=0),
        "forest": RandomForestClassifier(random_state=0),
    }


def classifiers():
    models = classifier_models()
    runners = {name: timed(model, "predict_proba") for name, model in models.items()}
    return runners | optional("classifier", "predict_proba")
