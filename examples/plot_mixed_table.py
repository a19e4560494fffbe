"""
A table with categories and gaps
================================

These simulated flats have text columns, a skewed column, gaps that mean something, and an
identifier. The frame goes into ``fit`` as it is.
"""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from sklearn.model_selection import train_test_split

from projection_pursuit import ProjectionPursuitRegressor, plotting

rng, n = np.random.default_rng(0), 1500
premium = {"centre": 0.35, "harbour": 0.15, "hills": 0.0, "suburb": -0.25}
flats = pd.DataFrame(
    {
        "listing": [f"flat-{i}" for i in range(n)],
        "area_m2": rng.lognormal(4.2, 0.45, n).round(),
        "district": rng.choice(list(premium), n),
        "built": rng.integers(1900, 2021, n),
        "energy_score": rng.uniform(20, 100, n).round(),
        "door_colour": rng.choice(["blue", "green", "red"], n),
    }
)
# Owners of the least efficient flats do not give a score.
hidden = flats["energy_score"] < 35
worth = 0.8 * np.log(flats["area_m2"] / 65) + flats["district"].map(premium)
worth += 0.004 * (flats["energy_score"] - 60)
charm = 450 * ((flats["built"] - 1965) / 60) ** 2
rent = 900 * np.exp(worth) + charm + rng.normal(scale=80, size=n)
flats.loc[hidden, "energy_score"] = np.nan
flats.head()

# %%
# The importances are for whole input columns. The identifier and the door's colour should
# have none.

X, X_test, y, y_test = train_test_split(flats, rent, random_state=0)
model = ProjectionPursuitRegressor(random_state=0).fit(X, y)
print(f"R² on new rows: {model.score(X_test, y_test):.3f}")
print(pd.Series(model.feature_importances_, X.columns).round(3).to_string())

# %%
# Each level, and the gap, has its own bar. Area, district and energy multiply, and so share
# a term with a rising curve. The year has a term of its own: old and new flats cost most.

plotting.plot_projection_directions(model)
plotting.RidgeFunctionDisplay.from_estimator(model, X, y)

# %%
# A district that the model has not seen gets the average effect.

flat = X_test.iloc[[0] * 3].assign(district=["centre", "suburb", "new town"])
print(flat[["area_m2", "district"]].assign(rent=model.predict(flat).round()))
plt.show()
