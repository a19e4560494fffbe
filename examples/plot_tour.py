"""
A guided tour
=============

A tour turns the rows smoothly from one plane to another, so the eye can follow each
group as it parts from the rest. The arrows show how a row moves as each column rises.
"""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from projection_pursuit import ProjectionPursuitTransformer
from projection_pursuit.inspection import view_significance
from projection_pursuit.plotting import ProjectionDisplay, TourDisplay

# %%
# Shape behind size
# -----------------
# These simulated beetles are of three species. They differ a little in shape, and every
# measurement grows with a beetle's size, which is what the principal components show. The
# transformer never sees the species.

rng = np.random.default_rng(0)
species = rng.integers(3, size=300)
shapes = np.array([[0, 0, 0, 0, 0, 0], [3, -3, 0, 0, 2, 0], [0, -2, 4, -2, 0, 0]])
size, plumpness = rng.normal(size=(2, 300, 1))
parts = 50 + 9 * size + plumpness * [2, 2, 2, -4, -4, 4] + shapes[species]
beetles = pd.DataFrame(
    rng.normal(parts, 0.6),
    columns=["head", "thorax", "horn", "leg", "antenna", "abdomen"],
)

views = ProjectionPursuitTransformer(random_state=0).fit(beetles)
print("p-values:", view_significance(views, beetles, random_state=0).pvalues)

names = np.array(["coastal", "forest", "upland"])[species]
tour = TourDisplay.from_estimator(views, beetles, names, n_frames=40)
animation = tour.animation_  # tour.save("tour.gif") writes it to a file.

# %%
# A ring
# ------
# A joint search scores a whole plane. Here it finds a ring that is mixed with ten columns
# of noise.

angles = rng.uniform(0, 2 * np.pi, 500)
sources = rng.normal(size=(500, 12))
sources[:, :2] = (
    np.column_stack([np.cos(angles), np.sin(angles)]) + 0.1 * sources[:, :2]
)
X = sources @ rng.normal(size=(12, 12))

plane = ProjectionPursuitTransformer(index="holes", search="joint", random_state=0).fit(
    X
)
ProjectionDisplay.from_estimator(plane, X, biplot=False)
plt.show()
