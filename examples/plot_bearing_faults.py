"""
Bearing faults, from sensors to C
=================================

Twelve simulated sensors watch a bearing. We fit a classifier of faults, read which sensors
it uses, and write it out for a microcontroller: whole, and as a one-line rule.
"""

import matplotlib.pyplot as plt
import numpy as np
from sklearn.metrics import precision_score, recall_score
from sklearn.model_selection import train_test_split

from projection_pursuit import ProjectionPursuitClassifier, export, plotting
from projection_pursuit.datasets import make_bearing_sensors

X, y = make_bearing_sensors(6000, target="fault", as_frame=True, random_state=0)
y = np.where(y, "worn", "sound")
X, X_test, y, y_test = train_test_split(X, y, test_size=0.5, random_state=0)

# A missed fault costs as much as three false alarms.
model = ProjectionPursuitClassifier(
    pairwise_loss_matrix=[[0, 1], [3, 0]], random_state=0
).fit(X, y)

# %%
# What the model watches
# ----------------------
# The simulation has three causes of wear: vibration, a housing that is hotter than the air,
# and an oil film that is too thin or too thick. Pale bars cannot be told from 0.

_ = plotting.plot_projection_directions(model)

# %%
# The curves say how each weighted sum moves the log odds that a bearing is worn.

_ = plotting.RidgeFunctionDisplay.from_estimator(model, X, y)

# %%
# One line
# --------
# A rule has one weighted sum, so it cannot follow every cause. Measure what it gives up.

rule = export.to_rule(model, X, max_features=6)
print(rule)
for name, alarms in ("model", model.predict(X_test)), ("rule", rule.predict(X_test)):
    found = recall_score(y_test, alarms, pos_label="worn")
    right = precision_score(y_test, alarms, pos_label="worn")
    print(
        f"The {name} finds {found:.0%} of faults, and {right:.0%} of alarms are true."
    )

# %%
# In C
# ----
# Both headers take the raw readings, and allocate nothing. Here is the rule's.

header = export.to_c(model, name="bearing", dtype="float")
print(f"/* The whole model would take {len(header.splitlines())} lines. */")
print(rule.to_c("alarm", dtype="float"))
plt.show()
