"""Gamma and Tweedie deviance on public tables of costs."""

import numpy as np
import peers
import tables
from measure import cross_validate, print_table
from sklearn.metrics import mean_tweedie_deviance
from sklearn.model_selection import KFold

from projection_pursuit import ProjectionPursuitRegressor


def medical():
    """A year's medical costs in the RAND Health Insurance Experiment."""
    return tables.frame("Ecdat/MedExp", "med")


def household(goods):
    """Belgian households' spending, from its share of their budget."""
    X, share = tables.frame("Ecdat/Tobacco", f"s{goods}", ["stobacco", "salcohol"])
    return X, share * np.exp(X["lnx"].to_numpy()) / 1000


def credit_card():
    """Monthly spending by credit card, which is 0 for those who were refused one."""
    return tables.frame("AER/CreditCard", "expenditure", ["card", "share"])


TABLES = {
    "MedExp": medical,
    "alcohol": lambda: household("alcohol"),
    "CreditCard": credit_card,
}


def glum(power):
    import glum

    return peers.scaled(
        glum.GeneralizedLinearRegressorCV(
            family=glum.TweedieDistribution(power),
            link="log",
            l1_ratio=0,
            alphas=np.logspace(2, -3, 6),
            cv=3,
        )
    )


def lightgbm(power):
    model = peers.lightgbm("regressor")
    if power == 2:
        return model.set_params(objective="gamma")
    return model.set_params(objective="tweedie", tweedie_variance_power=power)


def ours(power):
    return ProjectionPursuitRegressor(loss="tweedie", power=power, random_state=0)


def costs(choose):
    """Tweedie deviance of all costs, and gamma deviance of those that are not 0."""
    makers, rows = choose({"ours": ours, "glum": glum, "LightGBM": lightgbm}), {}
    folds = KFold(5, shuffle=True, random_state=0)
    for name, load in TABLES.items():
        frame, cost = load()
        for loss, power, kept in ("Tweedie", 1.5, cost >= 0), ("gamma", 2, cost > 0):
            X, y = tables.numeric(frame)[kept], cost[kept]
            row = rows[f"{name}, {loss}"] = {"rows": str(len(y))}
            for peer, make in makers.items():
                predicted, _ = cross_validate(peers.timed(make(power)), X, y, folds)
                row[peer] = f"{mean_tweedie_deviance(y, predicted, power=power):#.4g}"
    print_table("Mean deviance over five folds; Tweedie's power is 1.5", rows)
