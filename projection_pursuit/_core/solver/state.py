"""Where the solver stands: terms on an objective, and all that it has learnt of them."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..._model.fitted import Sweep
from ..._utils.arrays import Array
from ..._utils.jit import kernel
from ..losses import Derivatives
from ..losses.base import Tally
from ..rows.blocks import Block, Sums
from ..terms.layout import Layout, Unknowns
from ..terms.priors import Prior
from ..terms.smoothers import Smoother
from ..terms.terms import Terms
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
    progress: float = 0.0  # the relative change that the last sweep made
    refine_below: float = np.inf  # the score at which more knots are worth a new try
    history: tuple[Sweep, ...] = ()

    @classmethod
    def constant(cls, objective: Objective) -> "State":
        """Return the state of the best model without terms."""
        terms = objective.constant()
        return cls(objective, terms, Prior.empty(terms))

    @property
    def n_terms(self) -> int:
        return self.terms.n_terms

    @property
    def dof(self) -> float:
        """The effective number of parameters."""
        return len(self.terms.intercept) + float(self.prior.dof.sum())

    @property
    def searched_dof(self) -> float:
        """The part of `dof` that a linear model would not have spent."""
        layout = self.terms.layout
        return _searched_dof(
            self.terms.params, self.prior.dof, layout.size, layout.n_outputs
        )

    def measured(self) -> "State":
        """Return the state with the deviance of its terms."""
        deviance, outlying = self.objective.reduce(
            self.terms, lambda _, at: (at.deviance, at.outlying)
        )
        return self._replace(deviance=deviance, outlying=outlying)

    def on(self, objective: Objective) -> "State":
        """Return the state of the same terms on another objective."""
        return self._replace(objective=objective).measured()

    def adapted(self) -> "State":
        """Let the loss take its scale from the present errors."""
        objective, terms = self.objective, self.terms
        loss = objective.loss.adapted(
            objective.rows, lambda block: terms.predict(block.X), self.dof
        )
        if loss is objective.loss:
            return self
        return self.on(objective._replace(loss=loss))._replace(progress=np.inf)

    def take(self, kept: Array) -> "State":
        """Return the state of only the terms that a mask keeps."""
        terms = self.terms.take(kept)
        prior = self.prior.relaid(self.terms.layout, terms.layout, kept)
        return self._replace(terms=terms, prior=prior)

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
        terms = self.terms.appended(
            rows, smoother or settings.smoother, direction, loadings, curve, columns
        )
        prior = self.prior.appended(
            self.terms.layout, terms, None if settings.smoothing == 0 else variance
        )
        return self._replace(terms=terms, prior=prior, damping=0.0)

    def redrawn(
        self, layout: Layout | None = None, limits: Array | None = None
    ) -> "State":
        """Redraw the curves on grids over the rows, perhaps in another `layout`."""
        old, prior = self.terms.layout, self.prior
        terms = self.terms.redrawn(self.objective.rows, layout or old, limits)
        prior = prior.relaid(old, layout, slice(None)) if layout else prior
        return self._replace(terms=terms, prior=prior)

    def with_prior_learnt(self, unknowns: Unknowns, used: Array) -> "State":
        """Update the prior, given the degrees of freedom that the unknowns `used`."""
        rows, loss, settings, _ = self.objective
        dof, active = self.prior.dof.copy(), unknowns.active
        dof[active][unknowns.free] = np.maximum(used, 0)
        prior = self.prior._replace(dof=dof)
        if settings.smoothing != 0:
            if unknowns.ends[0, 3] > unknowns.ends[0, 2]:  # The directions have moved.
                noise = self.dispersion / rows.n
                prior = prior.with_directions_learnt(
                    self.terms, active, rows.pools, noise
                )
            smoothness = (settings.smoothing or 0.0) / self.dispersion
            prior = prior.with_curves_learnt(
                self.terms, active, smoothness, loss.curve_prior
            )
        return self._replace(prior=prior)

    def misfit(self) -> float:
        """Return the amount against which a change of the deviance is judged."""
        n_targets = self.objective.rows.n * len(self.terms.intercept)
        return self.objective.loss.misfit(self.deviance - self.outlying, n_targets)

    def noise(self) -> float:
        """Estimate the dispersion anew. It weighs the penalty against the loss."""
        tally = self._tally()
        # Near interpolation the estimate and the penalties would chase each other.
        inertia = min(tally.dof / (tally.n_rows * tally.n_outputs), 0.9)
        estimate = self.objective.loss.dispersion(tally)
        return float(estimate ** (1 - inertia) * self.dispersion**inertia)

    def noise_share(self, loadings: Array) -> float:
        """Return the residual variance along `loadings` over the mean one, at least 1."""
        if len(loadings) == 1 or self.objective.loss.of_classes:
            return 1.0

        def measure(block: Block, at: Derivatives) -> Sums:
            return np.sum((loadings @ at.residual) ** 2), np.sum(at.residual**2)

        faced, total = self.objective.reduce(self.terms, measure)
        return max(len(loadings) * faced / (total + 1e-300), 1.0)

    def score(self, price: float = 0.0) -> float:
        """Estimate the loss on new rows. `price` adds so many noise variances."""
        tally = self._tally(price)
        if self.objective.settings.literal:
            tally = tally._replace(dof=0.0, searched_dof=0.0, n_terms=0)
        return self.objective.loss.score(tally)

    def _tally(self, price: float = 0.0) -> Tally:
        return Tally(
            self.deviance - self.outlying + price * self.dispersion,
            self.objective.rows.n,
            len(self.terms.intercept),
            self.dof,
            self.searched_dof,
            self.n_terms,
        )


@kernel
def _searched_dof(params: Array, dof: Array, size: int, n_outputs: int) -> float:
    """Sum `dof`, less that of a straight term's direction for each output."""
    total = 0.0
    for j in range(len(params)):
        squares = 1e-300
        for k in range(size):
            squares += params[j, k] ** 2
            total += dof[j, k]
        straight = params[j, 0] ** 2 / squares if j < n_outputs else 0.0
        for k in range(size, params.shape[1]):
            total += (1 - straight) * dof[j, k]
    return total
