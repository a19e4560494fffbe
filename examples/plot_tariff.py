"""
A tariff's table of relativities
================================

The claims of these simulated motor policies follow a Poisson law. An additive model under a
log link multiplies a base rate by one relativity for each column, as a tariff does.
"""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from projection_pursuit import ProjectionPursuitRegressor, inspection, plotting

rng, n = np.random.default_rng(0), 30_000
X = pd.DataFrame(
    {
        "age": rng.integers(18, 86, n),
        "area": rng.choice(["country", "town", "city"], n, p=[0.3, 0.5, 0.2]),
        "horsepower": rng.lognormal(4.7, 0.3, n).round(),
        "colour": rng.choice(["black", "grey", "red"], n),
    }
)
years = np.minimum(rng.uniform(0.2, 3, n), 1)
area = X["area"].map({"country": 0.8, "town": 1.0, "city": 1.5})
young = np.exp(1.2 * np.exp(-(X["age"] - 18) / 7))
claims = rng.poisson(years * 0.1 * area * young * (X["horsepower"] / 110) ** 0.5)

# %%
# The curves
# ----------
# The target is the number of claims in a year, and the years are its weight.

model = ProjectionPursuitRegressor(loss="poisson", interaction_cst="no_interactions")
model.fit(X, claims / years, sample_weight=years)
relativities = inspection.effects(model, X)
plotting.EffectDisplay(relativities).plot()
plt.show()

# %%
# The table
# ---------
# The true relativities are 1.5 for the city and 0.8 for the country. Colour has no effect.

print(relativities)
