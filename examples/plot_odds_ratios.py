"""
A table of odds ratios
======================

In this simulated study, smoking doubles the odds of a complication, and they rise steeply
after the age of 60. The ward and the weight make no difference.
"""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from projection_pursuit import ProjectionPursuitClassifier, inspection, plotting

rng, n = np.random.default_rng(0), 2500
X = pd.DataFrame(
    {
        "age": rng.integers(25, 90, n),
        "smoker": rng.choice(["no", "yes"], n, p=[0.7, 0.3]),
        "ward": rng.choice(["east", "north", "west"], n),
        "weight": rng.normal(78, 14, n).round(),
    }
)
logit = -2 + np.log(2) * (X["smoker"] == "yes") + 0.08 * (X["age"] - 60).clip(0)
outcome = pd.Series(np.where(rng.logistic(logit) > 0, "yes", "no"), name="complication")

model = ProjectionPursuitClassifier(random_state=0).fit(X, outcome)
found = inspection.effects(model, X)
plotting.EffectDisplay(found).plot()
plt.show()

# %%
# One comparison
# --------------
# The true odds ratio between the ages of 80 and 60 is 5.

change = found.contrast("age", 60, 80)
ratio, low, high = np.exp([change.value, change.low, change.high])
print(f"80 against 60 years: {ratio:.1f} ({low:.1f} to {high:.1f})")

# %%
# The table
# ---------
# By chance, about one column in twenty that makes no difference has p < 0.05.

print(found)
