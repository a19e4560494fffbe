"""
Pricing insurance
=================

Most of these simulated motor policies cost nothing, and a few cost thousands. The Tweedie
loss estimates each one's expected cost for a year, with effects that multiply.
"""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from projection_pursuit import ProjectionPursuitRegressor

rng, n = np.random.default_rng(0), 30_000
X = pd.DataFrame(
    {
        "age": rng.uniform(18, 85, n),
        "horsepower": rng.lognormal(4.7, 0.3, n),
        "area": pd.Categorical(rng.choice(["country", "town", "city"], n)),
    }
)
years = np.minimum(rng.uniform(0.2, 3, n), 1)


def frequency(X):
    young, old = np.exp(-(X["age"] - 18) / 7), np.exp((X["age"] - 85) / 8)
    return 0.12 * np.exp(1.4 * young + 0.8 * old + 0.5 * (X["area"] == "city"))


def claim_size(X):
    return 15 * X["horsepower"]


cost = rng.gamma(2 * rng.poisson(years * frequency(X)), claim_size(X) / 2)

# %%
# The expected cost
# -----------------
# Some policies ran for less than a year. So the target is the cost for each year, and the
# years are its weight.

train, test = slice(20_000), slice(20_000, n)
model = ProjectionPursuitRegressor(loss="tweedie", power=1.5, random_state=0)
model.fit(X[train], (cost / years)[train], sample_weight=years[train])

fig, (left, right) = plt.subplots(1, 2, figsize=(10, 4), layout="constrained")
for area, colour in ("city", "C1"), ("country", "C0"):
    drivers = pd.DataFrame({"age": np.arange(18, 86), "horsepower": 110, "area": area})
    left.plot(drivers["age"], model.predict(drivers), colour, linewidth=2.5, label=area)
    left.plot(drivers["age"], frequency(drivers) * claim_size(drivers), f"{colour}--")
left.set(xlabel="Age", ylabel="Cost for a year", title="Fitted, and true (dashed)")
left.legend()

premium = model.predict(X[test])
tenth = pd.qcut(pd.Series(premium).rank(method="first"), 10, labels=False)
exposure = np.bincount(tenth, years[test])
right.bar(
    range(1, 11), np.bincount(tenth, cost[test]) / exposure, color="0.7", label="paid"
)
charged = np.bincount(tenth, premium * years[test]) / exposure
right.plot(range(1, 11), charged, "o-", label="predicted")
right.set(xlabel="Tenth of the predicted cost", title="New policies")
right.legend()
plt.show()

# %%
# A bad year
# ----------
# The same fit gives the distribution of a policy's cost. Its median is 0.

drivers = pd.DataFrame({"age": [20, 45], "horsepower": 110, "area": "city"})
levels = [0.5, 0.9, 0.99]
quantiles = pd.DataFrame(model.predict_quantiles(drivers, levels), columns=levels)
print(drivers.assign(mean=model.predict(drivers)).join(quantiles).round())
