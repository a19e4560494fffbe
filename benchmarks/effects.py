"""Effects and additive models: coverage, speed, and agreement with other GAMs."""

import subprocess
import tempfile
from functools import partial
from io import StringIO

import numpy as np
import pandas as pd
import peers
import tables
from accuracy import scored, unexplained
from measure import geometric_mean, print_table, seconds
from scipy.special import expit
from sklearn.inspection import partial_dependence
from sklearn.metrics import log_loss
from sklearn.model_selection import KFold

from projection_pursuit import ProjectionPursuitClassifier, ProjectionPursuitRegressor
from projection_pursuit.inspection import effects

ADDITIVE = {"interaction_cst": "no_interactions"}
SHAPES = {
    "linear": lambda a, b: 0.5 * a + 0.3 * b,
    "additive": lambda a, b: np.sin(1.5 * a) + 0.2 * b**2,
    "interacting": lambda a, b: np.tanh(a + b) + 0.3 * a * b,
}
#: The parameters, the rows and the shape of each simulation.
CASES = {
    "squared error": ({}, 300, "linear"),
    "squared error ": ({}, 300, "additive"),
    "squared error  ": ({}, 3000, "interacting"),
    "huber": ({"loss": "huber"}, 500, "additive"),
    "quantile": ({"loss": "quantile", "quantile": 0.5}, 500, "linear"),
    "poisson": ({"loss": "poisson"}, 1000, "additive"),
    "gamma": ({"loss": "gamma"}, 500, "linear"),
    "tweedie": ({"loss": "tweedie"}, 1000, "interacting"),
    "classes": ({}, 300, "linear"),
    "classes ": ({}, 2000, "interacting"),
    "GAM": (ADDITIVE, 500, "additive"),
}
MGCV = """
a <- commandArgs(TRUE); rows <- read.csv(a[1], stringsAsFactors = TRUE)
model <- mgcv::gam(as.formula(a[2]), a[3], rows, method = "REML")
at <- function(name, cell) {
  rows[[name]] <- if (is.factor(rows[[name]])) cell else as.numeric(cell)
  colMeans(predict(model, rows, type = "lpmatrix"))
}
for (i in seq(4, length(a), 3)) {
  d <- at(a[i], a[i + 2]) - at(a[i], a[i + 1])
  cat(sum(d * coef(model)), sqrt(d %*% vcov(model) %*% d), "\n")
}
"""


def simulate(kind, params, n, shape, seed):
    """Return whether each column's 90% band covers, and its p-value, in one table.

    Eight columns correlate at 0.44. Two have large effects, three small ones, three none.
    """
    rng = np.random.default_rng(1000 + seed)
    X = 0.75 * rng.normal(size=(n, 8)) + 0.66 * rng.normal(size=(n, 1))
    logged, classes = kind in ("poisson", "gamma", "tweedie"), kind == "classes"
    small = np.array([1, 2, 3]) * (3 if classes else 1.5) / n**0.5

    def eta(X):
        return SHAPES[shape](*X.T[:2]) / (1 + logged) + X[:, 2:5] @ small

    y = {
        "poisson": rng.poisson(np.exp(eta(X))),
        "gamma": rng.gamma(2, np.exp(eta(X)) / 2),
        "tweedie": rng.gamma(rng.poisson(np.exp(eta(X) / 2)), np.exp(eta(X) / 2)),
        "classes": rng.random(n) < expit(eta(X)),
    }.get(kind, eta(X) + rng.normal(size=n))
    model = ProjectionPursuitClassifier if classes else ProjectionPursuitRegressor
    found = effects(model(random_state=0, **params).fit(X, y), X := X[:500], alpha=0.1)
    for k in range(8):
        effect, chosen = found[k], np.arange(8) == k
        truth = np.array(
            [eta(np.where(chosen, cell, X)).mean() for cell in effect.grid]
        )
        truth = (truth - effect.shares @ truth).round(12)
        yield np.mean((effect.low <= truth) & (truth <= effect.high)), effect.pvalue


def effect_coverage(choose, seeds=range(60)):
    """How often 90% bands cover the true effects, and columns pass p < 0.05."""
    rows = {}
    for name, (params, n, shape) in CASES.items():
        runs = [list(simulate(name.strip(), params, n, shape, s)) for s in seeds]
        covered, pvalues = np.array(runs).T
        shares = {
            "covers": covered,
            "large effects": covered[:2],
            "small effects": covered[2:5],
            "small ones pass": pvalues[2:5] < 0.05,
            "idle ones pass": pvalues[5:] < 0.05,
        }
        row = {column: f"{share.mean():.1%}" for column, share in shares.items()}
        rows[f"{name.strip()}, {n:,} rows, {shape}"] = row
    print_table("Effects in simulations", rows)


def effect_speed(choose):
    """Effects of all columns beside scikit-learn's, and how far they are from those."""
    rows, sets = {}, tables.REGRESSION | {"weather": tables.LARGE_REGRESSION["weather"]}
    for name in "Auto", "concrete", "Boston", "diamonds", "weather":
        X, y = (array[:10_000] for array in sets[name]())
        model = ProjectionPursuitRegressor(random_state=0).fit(X, y)
        found, columns = effects(model, X), range(X.shape[1])
        peer = partial(partial_dependence, model, X)
        grids = {k: found[k].grid for k in columns}

        def each(peer=peer, columns=columns, **options):
            return [peer([k], **options)["average"][0] for k in columns]

        gaps = [
            np.ptp(v - found[k].values) for k, v in enumerate(each(custom_values=grids))
        ]
        rows[f"{name}, {len(X):,} x {X.shape[1]}"] = {
            "ours, s": seconds(partial(effects, model, X)),
            "scikit-learn, s": seconds(partial(each, percentiles=(0, 1)), 1),
            "on our grid, s": seconds(partial(each, custom_values=grids), 1),
            "gap over sd of y": max(gaps) / y.std(),
        }
    print_table("Partial dependence", rows)


def mgcv(X, y, formula, family, contrasts):
    """Return mgcv's estimate and standard error of each contrast."""
    with tempfile.TemporaryDirectory() as folder:
        X.assign(y=y).to_csv(path := f"{folder}/rows.csv", index=False)
        cells = [str(cell) for contrast in contrasts for cell in contrast]
        with open(script := f"{folder}/fit.R", "w") as file:
            file.write(MGCV)
        command = ["Rscript", script, path, formula, family, *cells]
        printed = subprocess.run(command, check=True, capture_output=True, text=True)
    return np.loadtxt(StringIO(printed.stdout))


def beside_mgcv(choose):
    """Contrasts on Wage and birthwt, with 95% intervals, beside those of mgcv."""
    wages, pay = tables.frame("ISLR/Wage", "wage")
    births, low = tables.frame("MASS/birthwt", "low", ["bwt"])
    schools = "education", "2. HS Grad", "5. Advanced Degree"
    cases = [
        (
            ProjectionPursuitRegressor,
            (wages[["age", "year", "education", "jobclass", "health"]], pay),
            ("y ~ s(age) + s(year, k=5) + education + jobclass + health", "gaussian"),
            [("age", 25, 42), ("age", 42, 70), ("year", 2003, 2009), schools],
        ),
        (
            ProjectionPursuitClassifier,
            (births.assign(race=pd.Categorical("r" + births.race.astype(str))), low),
            ("y ~ s(age) + s(lwt) + race + smoke + ptl + ht + ui + ftv", "binomial"),
            [("smoke", 0, 1), ("ht", 0, 1), ("race", "r1", "r2"), ("lwt", 110, 140)],
        ),
    ]
    rows = {}
    for model, (X, y), formula, contrasts in cases:
        fits = {"ours": model(random_state=0), "ours, GAM": model(**ADDITIVE)}
        found = {name: effects(fit.fit(X, y), X) for name, fit in fits.items()}
        theirs = [
            run(X, y, *formula, contrasts) for run in choose({"mgcv": mgcv}).values()
        ]
        for i, contrast in enumerate(contrasts):
            figures = {name: f.contrast(*contrast) for name, f in found.items()}
            figures = {name: (c.value, c.low, c.high) for name, c in figures.items()}
            for value, std in (figure[i] for figure in theirs):
                figures["mgcv"] = value, value - 1.96 * std, value + 1.96 * std
            rows["{}, {} to {}".format(*contrast)] = {
                name: "{:.3g} ({:.3g} to {:.3g})".format(*f)
                for name, f in figures.items()
            }
    print_table("Wages, and then the log odds of a low birth weight", rows)


def pygam(X, y, X_new):
    from pygam import LinearGAM

    model = LinearGAM()
    time = seconds(partial(model.gridsearch, X, y, progress=False), 1)
    return model.predict(X_new), time


def additive(choose):
    """Additive models, beside EBM without interactions, and a tuned pyGAM."""
    numbers = (
        "Auto Boston concrete cpus diabetes College CASchools quakes Sacramento Wage"
    )
    classes = "Pima biopsy credit OJ spam7 SwissLabor"
    sets = tables.REGRESSION | tables.MORE_REGRESSION
    sets |= tables.CLASSIFICATION | tables.MORE_CLASSIFICATION
    for names, model, kind, method, error in (
        (numbers, ProjectionPursuitRegressor, "regressor", "predict", unexplained),
        (classes, ProjectionPursuitClassifier, "classifier", "predict_proba", log_loss),
    ):

        def ebm(*data, kind=kind, method=method):
            return peers.timed(peers.ebm(kind).set_params(interactions=0), method)(
                *data
            )

        runners = {"ours": peers.timed(model(**ADDITIVE), method), "EBM": ebm}
        runners, rows = (
            choose(runners | {"pyGAM": pygam} if kind == "regressor" else runners),
            {},
        )
        for name in names.split():
            X, y = sets[name]()
            folds = KFold(5, shuffle=True, random_state=0)
            rows[name] = {
                p: scored(run, X, y, folds, error) for p, run in runners.items()
            }
            rows[name] |= {f"{p}, s": run(X, y, X[:1])[1] for p, run in runners.items()}
        title = "unexplained variance" if kind == "regressor" else "log loss"
        print_table(
            f"Additive: {title}",
            rows | {"geometric mean": geometric_mean(rows.values())},
        )
