"""The parts of the regressor's and the classifier's docstrings that are the same."""

from inspect import cleandoc
from typing import TypeVar

Class = TypeVar("Class", bound=type)

_PARTS = {
    "{model_parameters}": """
    r : "auto" or int, default="auto"
        Number of terms. "auto" adds terms while they pay, up to 24, and mixes them with
        a linear model as held-out rows show best. An integer, up to 200, gives exactly
        that many, and those that the data cannot support are flat.
    detail : "auto", bool or int, default="auto"
        Whether the model has a detail: many small terms, for steps and local structure.
        "auto" keeps one where held-out rows show a gain, but not with an integer `r`
        or ``"no_interactions"``.
        It grows with the table, to 1,024 small terms. An integer is the most small
        terms, of a detail that is kept where it shows a gain.
    fit_type : {"spline", "polyfit"}, default="spline"
        Whether a curve is a penalised spline or one polynomial.
    degree : int, default=3
        Degree of the spline, up to 5, or of the polynomial, up to 12.
    smoothing : "auto" or float, default="auto"
        Weight of a curve's roughness against the summed loss. "auto" learns it for
        each term. 0 turns off all shrinkage, of directions too.
    opt_level : {"high", "medium", "low"}, default="high"
        What is refitted after a new term: the earlier curves and directions, the
        earlier curves only, or nothing.
    stage_maxiter : int, default=20
        Most steps in the search for one new term.
    eps_stage : float, default=0.03
        That search ends when a step removes less than this share of the loss. Beyond 500
        rows the share falls with their square root.
    backfit_maxiter : int, default=50
        Most sweeps in the last backfitting. Each new term gets up to four before it.
    eps_backfit : float, default=0.003
        Backfitting ends when a sweep changes the loss by less than this share.
    """,
    "{run_parameters}": """
    categorical_features : "from_dtype", None or array-like, default="from_dtype"
        The columns that hold categories: positions, names or a boolean mask.
        "from_dtype" takes a data frame's categorical and text columns, and None takes
        none. Any column may have gaps.
    periodic_features : dict or None, default=None
        The period of each column of numbers that wraps around, by position or by name,
        such as ``{"hour": 24, "wind": 360}``. Dates and times of day need no entry.
    monotonic_cst : array-like of shape (n_features,), dict or None, default=None
        For each column, or by its name or position: 1 if the prediction must never fall
        as the column rises, -1 if it must never rise, and 0 if it is free. It needs one
        output, or two classes, of which it speaks of the second.
    interaction_cst : {"no_interactions", "pairwise"}, list of sets or None, default=None
        Which columns may interact: none, any two, or those within each set of names or
        positions. Columns that are in no set form one more. "no_interactions" gives an
        additive model, with one term for each column that matters.
    n_jobs : int or None, default=None
        Threads for passes over large data; -1 means all cores. The model is the same.
    random_state : int, RandomState or None, default=None
        Seed of the random starting directions.
    verbose : int, default=0
        1 shows a progress bar.
    """,
    "{attributes}": """
    n_terms_ : int
        Number of terms, at least 1.
    directions_ : ndarray of shape (n_terms_, n_encoded_features)
        Unit directions in standardised units, most important first. A column that a
        term does not need has weight 0. A curve that mostly goes one way rises along its
        direction. Any other direction has its largest entry positive.
    encoded_feature_names_ : ndarray of shape (n_encoded_features,)
        Names of the columns of `directions_`: ``"age"`` for a number, ``"colour=red"``
        or ``"colour=(rare)"`` for a category, and ``"age=(missing)"`` for a gap.
    term_importances_ : ndarray of shape (n_terms_,)
        Each term's share of the terms' summed variance; all 0 for a constant model.
    detail_importance_ : float
        The detail's share of the summed variance of the terms and the detail, or 0.0.
    feature_importances_ : ndarray of shape (n_features_in_,)
        Each input column's share of the summed variance of the reasons that
        `inspection.explain` gives for the training rows.
    intercept_ : float or ndarray of shape (n_outputs,)
        The constant part of eta. Terms have mean 0 on the training rows.
    loss_curve_ : ndarray of shape (n_iter_,)
        The best penalised loss so far, after each sweep: an estimate of the loss on
        new rows, as a deviance. A numeric target is first scaled to about unit
        variance. Large data is taken in growing samples, and the curve starts afresh
        with each.
    n_iter_ : int
        Number of backfitting sweeps that led to the model.
    n_features_in_ : int
        Number of columns seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names, if all were strings.
    """,
}


def shared_docs(cls: Class) -> Class:
    """Fill the placeholders in the docstring of `cls`."""
    text = cleandoc(cls.__doc__ or "")
    for placeholder, part in _PARTS.items():
        text = text.replace(placeholder, cleandoc(part).rstrip())
    cls.__doc__ = text
    return cls
