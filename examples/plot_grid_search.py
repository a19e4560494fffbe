"""
Pipelines and grid search
=========================

The estimators work in scikit-learn's pipelines and searches. Here a pipeline drops a column
and fits the regressor, and a search compares fixed numbers of terms with ``r="auto"``, for
splines and for cubic polynomials.
"""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline

from projection_pursuit import ProjectionPursuitRegressor, plotting
from projection_pursuit.datasets import make_ridge_regression

X, y = make_ridge_regression(600, 7, random_state=1)
X = pd.DataFrame(X, columns=list("abcdefg"))
X["logged_at"] = pd.date_range("2024-01-01", periods=len(X), freq="h")

select = make_column_transformer(
    ("drop", ["logged_at"]), remainder="passthrough", verbose_feature_names_out=False
)
pipeline = Pipeline(
    [("select", select), ("model", ProjectionPursuitRegressor(random_state=0))]
)
sizes = [1, 2, 3, 4, 6, "auto"]
grid = {"model__r": sizes, "model__fit_type": ["spline", "polyfit"]}
search = GridSearchCV(pipeline, grid, cv=4).fit(X, y)
print(search.best_params_)

# %%
# The target has three terms. Asking for more costs little, since a term that the data
# cannot support stays flat. A cubic cannot follow a wave or a step.

fig, ax = plt.subplots(figsize=(6.4, 4), layout="constrained")
results = pd.DataFrame(search.cv_results_)
for (name, rows), shift in zip(
    results.groupby("param_model__fit_type"), [0.06, -0.06], strict=True
):
    place = np.arange(len(sizes)) + shift
    ax.errorbar(place, rows.mean_test_score, rows.std_test_score, fmt="o", label=name)
ax.set_xticks(range(len(sizes)), map(str, sizes))
ax.set(xlabel="r", ylabel="Cross-validated R², ± a standard deviation")
ax.grid(axis="y", alpha=0.3)
_ = ax.legend(title="fit_type", loc="lower right")

# %%
# The plots take the search itself, and follow the columns' names through the pipeline.

plotting.RidgeFunctionDisplay.from_estimator(search, X, y)
plt.show()
