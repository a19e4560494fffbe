"""
Projection pursuit against PCA
==============================

PCA shows the directions of most variance, and the structure need not lie there. The
transformer seeks the directions with the least normal shape.
"""

import matplotlib.pyplot as plt
import numpy as np
from sklearn.decomposition import PCA

from projection_pursuit import ProjectionPursuitTransformer


def compare(X, pursuit, **style):
    _, axes = plt.subplots(1, 2, figsize=(9, 4.4), layout="constrained")
    views = {"PCA": PCA(2), "Projection pursuit": pursuit}
    for ax, (name, view) in zip(axes, views.items(), strict=True):
        ax.scatter(*view.fit_transform(X).T, linewidths=0, **style)
        ax.set(title=name, xlabel="First projection", ylabel="Second projection")
        ax.set(xticks=[], yticks=[])


# %%
# Clusters under louder noise
# ---------------------------
# Four clusters lie in a plane, which is mixed with eight directions of wider noise. Neither
# method sees the colours.

rng = np.random.default_rng(0)
corners = rng.integers(2, size=(800, 2))
sources = rng.normal(size=(800, 10))
sources[:, :2] = corners + 0.15 * sources[:, :2]
rotation = np.linalg.qr(rng.normal(size=(10, 10)))[0]
colours = [f"C{k}" for k in corners @ [1, 2]]
compare(
    sources @ rotation, ProjectionPursuitTransformer(random_state=0), c=colours, s=10
)

# %%
# The planes of RANDU
# -------------------
# The generator RANDU multiplies its state by 65539, modulo 2³¹. Triples of its outputs seem
# to fill a cube. In fact ``9 x - 6 y + z`` is always a whole number, so they lie on 15
# planes. The ``"entropy"`` index finds the one view that shows them edge on.

states = [pow(65539, k, 2**31) for k in range(10, 10 + 3 * 1500)]
triples = np.reshape(states, (-1, 3)) / 2**31
pursuit = ProjectionPursuitTransformer(index="entropy", random_state=0)
compare(triples, pursuit, color="0.2", s=4)

normal = pursuit.directions_[0] / triples.std(axis=0)
print("The planes' normal:", (normal / normal[2]).round(1))
plt.show()
