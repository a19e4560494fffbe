"""
Why this row?
=============

A classifier of simulated bearings raises an alarm. Which readings caused it, what would
lower the risk, and when should the model not be believed at all?
"""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from projection_pursuit import ProjectionPursuitClassifier, inspection, plotting
from projection_pursuit.datasets import make_bearing_sensors

X, y = make_bearing_sensors(3000, target="fault", as_frame=True, random_state=0)
y = pd.Series(np.where(y, "worn", "sound"), name="bearing")
model = ProjectionPursuitClassifier(random_state=0).fit(X[:2000], y[:2000])
new = X[2000:]

# %%
# One row
# -------
# The steps add up exactly, from the log odds of an average bearing to those of this one.

alarm = new[model.predict(new) == "worn"][:1]
_ = plotting.ExplanationDisplay.from_estimator(model, alarm)

# %%
# The gradients say how the log odds change for one unit of each reading.

slopes = pd.Series(inspection.gradients(model, alarm)[0], index=X.columns)
print(slopes[slopes != 0].round(3))

# %%
# Many rows
# ---------
# Each dot is a bearing. High vibration raises the risk, and oil pressure does at both ends.

_ = plotting.ExplanationDisplay.from_estimator(model, new)

# %%
# Rows to distrust
# ----------------
# The model gives a probability even if every sensor is dead. Novelty above 1 warns of that.

dead = alarm * np.nan
print(f"New rows flagged: {np.mean(inspection.novelty(model, new) > 1):.1%}")
print(f"Dead sensors: risk {model.predict_proba(dead)[0, 1]:.2g}", end=", ")
print(f"novelty {inspection.novelty(model, dead)[0]:.1f}")
plt.show()
