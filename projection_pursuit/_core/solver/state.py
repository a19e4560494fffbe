"""Where the solver stands: terms on an objective, and all that it has learnt of them."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..._model.fitted import Sweep
from ..._utils.arrays import Array
from ..terms.layout import Layout, Unknowns
from ..terms.priors import CURVE_COUNT, SMALL, Prior, learn_curves, learn_directions
from ..terms.smoothers import Smoother
from ..terms.terms import Terms, cover
from .linear import Linear
from .objective import Objective


class State(NamedTuple):
    """An immutable state of the solver. Changed terms need `measured` before a score."""

    objective: Objective
    terms: Terms
    prior: Prior
    deviance: float = np.inf
    outlying: float = 0.0  # the part of the deviance that no score counts
    dispersion: float = 1.0
    damping: float = 0.0
    sharing: float = 1.0  # the outputs' greatest variance of a mixture, over their mean
    progress: float = 0.0  # the relative change that the last sweep made
    history: tuple[Sweep, ...] = ()
    earlier: tuple[Terms, ...] = ()  # the terms as they stood before each new one
    linear: Linear | None = None  # any that the first terms came from

    @classmethod
    def constant(cls, objective: Objective) -> "State":
        """Return the state of the best model without terms."""
        rows, loss, *_ = objective
        terms = Terms.constant(loss.start(rows), len(rows.pools))
        prior = Prior(terms.params, terms.params, np.ones(len(rows.pools)))
        return cls(objective, terms, prior).measured()

    @property
    def n_terms(self) -> int:
        return self.terms.n_terms

    @property
    def dof(self) -> float:
        """The effective number of parameters."""
        return len(self.terms.intercept) + float(self.prior.dof.sum())

    @property
    def n_targets(self) -> float:
        """The effective number of rows, times the outputs."""
        return self.objective.rows.n * len(self.terms.intercept)

    def measured(self) -> "State":
        """Return the state with the deviance of its terms."""
        rows, loss, *_ = self.objective
        deviance, outlying = loss.deviance(rows, self.terms.predict)
        return self._replace(deviance=deviance, outlying=outlying)

    def on(self, objective: Objective) -> "State":
        """Return the state of the same terms on another objective."""
        return self._replace(objective=objective).measured()

    def leading_axis(self) -> tuple[Array, float]:
        """Return the mixture of outputs with the largest residuals, and its `sharing`."""
        loss, (X, Y, weights, _) = self.objective.loss, self.objective.rows.sample
        residual = loss.derivatives(self.terms.predict(X), Y, weights).residual
        axis = np.cos(np.arange(len(residual)))
        for _ in range(8):  # The power method, whose time is linear in the outputs.
            axis = residual @ (axis @ residual)
            axis /= (variance := np.linalg.norm(axis) + 1e-300)
        return axis, max(variance * len(axis) / (np.sum(residual**2) + 1e-300), 1)

    def adapted(self) -> "State":
        """Let the loss take its scale, and the score its sharing, from the errors."""
        objective = self.objective
        loss = objective.loss.adapted(objective.rows, self.terms.predict, self.dof)
        if not loss.of_classes and len(self.terms.intercept) > 1:
            self = self._replace(sharing=self.leading_axis()[1])
        if loss is objective.loss:
            return self
        return self.on(objective._replace(loss=loss))._replace(progress=np.inf)

    def appended(
        self,
        direction: Array,
        loadings: Array,
        curve: Callable[[Array], Array],
        variance: float,
        smoother: Smoother | None = None,
        columns: Array | None = None,
    ) -> "State":
        """Add a term that follows `curve`, whose values have about this `variance`."""
        rows, settings = self.objective.rows, self.objective.settings
        if columns is None:
            given, free = rows.constraints, np.ones(len(direction), dtype=bool)
            columns = given.columns_of(direction) if given else free
        smoother = smoother or settings.smoother
        old, smoothing = self.terms, settings.smoothing
        grid = cover(rows, direction[None], [smoother])
        fitted = curve(grid[0, 0] + grid[0, 1] * smoother.nodes) @ smoother.from_nodes
        last = np.r_[fitted, [0] * (old.layout.size - smoother.size), direction]
        terms = old.plus([smoother], columns, last, grid, loadings).within(rows)
        prior = self.prior.appended(old.layout, terms, variance, smoothing)
        return self._replace(terms=terms, prior=prior, damping=0.0)

    def redrawn(self, layout: Layout | None = None) -> "State":
        """Redraw the curves on grids over the rows, perhaps in another `layout`."""
        old, rows = self.terms.layout, self.objective.rows
        prior = self.prior.relaid(old, layout) if layout else self.prior
        return self._replace(terms=self.terms.redrawn(rows, layout or old), prior=prior)

    def with_prior_learnt(self, unknowns: Unknowns, used: Array) -> "State":
        """Update the prior, given the degrees of freedom that the unknowns `used`."""
        (rows, loss, settings, _), (active, free, _) = self.objective, unknowns
        precision, dof, _ = prior = tuple(array.copy() for array in self.prior)
        dof[active][free], terms = np.maximum(used, 0), self.terms
        dof[:, 0] = self.prior.dof[:, 0]
        if settings.smoothing != 0:
            if free[0, terms.layout.size :].any():
                ends, noise = (active.start, active.stop), self.dispersion / rows.n
                learn_directions(terms.params, prior, rows.pools, ends, noise)
            arrays = terms.params[active], precision[active], dof[active]
            fixed = (settings.smoothing or 0) / self.dispersion
            default = CURVE_COUNT, (v := loss.curve_variance), v * self.dispersion**0.5
            if settings.additive:  # Most of its curves are small, or should vanish.
                default = 0.5, (v := SMALL * self.dispersion * v**0.5 / rows.n), v
            learn_curves(arrays, terms.layout.roughness[active], fixed, default)
        return self._replace(prior=Prior(*prior))

    def misfit(self) -> float:
        """Return the amount against which a change of the deviance is judged."""
        return self.objective.loss.misfit(self.deviance - self.outlying, self.n_targets)

    def noise(self) -> float:
        """Estimate the dispersion anew. It weighs the penalty against the loss."""
        n, dof = self.n_targets, self.dof
        # Near interpolation the estimate and the penalties would chase each other.
        inertia = min(dof / n, 0.9)
        estimate = self.objective.loss.dispersion(self.deviance - self.outlying, n, dof)
        return float(estimate ** (1 - inertia) * self.dispersion**inertia)

    def score(self) -> float:
        """Estimate the loss on new rows, unless only the training loss is to count."""
        # Curves head for the noisiest mixture of the outputs, and fit more noise there.
        dof = self.dof + (self.sharing - 1) * self.prior.dof[:, 1:].sum()
        dof *= not self.objective.settings.literal
        deviance = self.deviance - self.outlying
        return float(self.objective.loss.score(deviance, self.n_targets, dof))
