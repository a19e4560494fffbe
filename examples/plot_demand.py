"""
Forecasting demand from a timestamp
===================================

This simulated hourly demand for electricity has a daily shape, quiet weekends, slow growth,
and a rise in both cold and hot weather. The timestamp goes into ``fit`` as it is.
"""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from projection_pursuit import ProjectionPursuitRegressor

rng, n_days = np.random.default_rng(0), 210
when = pd.date_range("2024-01-01", periods=24 * n_days, freq="h")
days, hour = np.arange(len(when)) / 24, when.hour.to_numpy()
weather = np.interp(days, np.arange(n_days), rng.normal(16, 6, n_days))
temperature = weather - 4 * np.cos(2 * np.pi * (hour - 3) / 24)
peaks = np.exp(-(((hour - 9) / 3) ** 2)) + 1.3 * np.exp(-(((hour - 18) / 3) ** 2))
demand = 4 + days / 400 + peaks * np.where(when.day_of_week < 5, 1.0, 0.5)
demand += 0.06 * np.abs(temperature - 17) + rng.normal(scale=0.08, size=len(when))
X = pd.DataFrame({"when": when, "temperature": temperature})

# %%
# Fit to six months, and forecast the next from its temperatures. The summary names the
# trend and the cycles. Six months cannot show a cycle of the year, so there is none.

past = days < 180
model = ProjectionPursuitRegressor(random_state=0).fit(X[past], demand[past])
print(f"R² a month ahead: {model.score(X[~past], demand[~past]):.3f}")
print(model.summary())

# %%
# The last ten days of that month:

last = days >= n_days - 10
_, ax = plt.subplots(figsize=(9, 3.5), layout="constrained")
ax.plot(when[last], demand[last], ".", color="grey", label="observed")
ax.plot(when[last], model.predict(X[last]), label="forecast")
ax.set_ylabel("demand (GW)")
ax.legend()
plt.show()
