"""CART, the random forest and AdaBoost, fitted by scikit-learn."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import sklearn
from sklearn.ensemble import AdaBoostClassifier, RandomForestClassifier, RandomForestRegressor
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from ...arrays import Floats
from ..data.examples import Examples
from ..models.trees import TreeEnsemble
from .ordinal import OrdinalEncoding
from .settings import LearnerSettings
from .stacking import temperature_scaling
from .tree_conversion import from_sklearn_trees

_MOST_ROWS_PER_TREE = 10_000
"""A forest's tree draws no more: with leaves that are as much smaller, it is as good."""
_MOST_ROWS_FOR_ADABOOST = 20_000


def fit_tree(examples: Examples, settings: LearnerSettings) -> TreeEnsemble:
    kind = DecisionTreeClassifier if examples.class_count else DecisionTreeRegressor
    return _fit_means(kind(**tree_options(settings)), examples, settings)


def fit_forest(examples: Examples, settings: LearnerSettings) -> TreeEnsemble:
    # For two classes, the variance of 0 and 1 gives Gini's splits, with fewer checks for each tree.
    kind = RandomForestClassifier if examples.class_count > 2 else RandomForestRegressor
    drawn = min(_MOST_ROWS_PER_TREE, max(2, round(settings.subsample * len(examples))))
    forest = kind(settings.rounds, max_samples=drawn, **tree_options(settings))
    return _fit_means(forest, examples, settings)


def fit_adaboost(examples: Examples, settings: LearnerSettings) -> TreeEnsemble:
    """SAMME. The trees' weighted votes are then scaled into probabilities."""
    examples = examples.at_most(_MOST_ROWS_FOR_ADABOOST, settings.seed)
    encoding, classes = OrdinalEncoding.of(examples, settings.max_bins), examples.class_count
    model = AdaBoostClassifier(
        DecisionTreeClassifier(**tree_options(settings)),
        n_estimators=settings.rounds,
        learning_rate=settings.learning_rate,
        random_state=settings.seed,
    )
    if model.get_params().get("algorithm") == "SAMME.R":  # the default before scikit-learn 1.6
        model.set_params(algorithm="SAMME")
    try:
        _fit(model, encoding)
    except ValueError:  # its first tree was no better than chance
        return fit_tree(examples, replace(settings, penalty=len(examples)))
    votes = [
        alpha * np.eye(classes)[tree.classes_[tree.tree_.value[:, 0].argmax(axis=1)]]
        for tree, alpha in zip(model.estimators_, model.estimator_weights_, strict=False)
    ]
    trees = from_sklearn_trees(model.estimators_, np.vstack(votes), "softmax", np.zeros(classes))
    trees = encoding.decoded(trees)
    scale, bias = temperature_scaling(trees.raw(examples.x), examples)
    if classes == 2:
        return replace(
            trees, link="logistic", value=scale * np.diff(trees.value), base=np.diff(bias)
        )
    return replace(trees, value=scale * trees.value, base=bias)


def tree_options(settings: LearnerSettings) -> dict[str, Any]:
    return {
        "max_depth": settings.depth or None,
        "max_leaf_nodes": max(2, settings.leaves) if settings.leaves else None,
        "min_samples_leaf": settings.min_leaf,
        "max_features": float(settings.feature_fraction),
        "random_state": settings.seed,
    }


def _fit(model: Any, encoding: OrdinalEncoding) -> None:
    examples = encoding.training
    y = examples.y.astype(int) if examples.class_count else examples.standardised(examples.y)
    weights = examples.relative_weights
    # In a small fit, the checks take longer than the trees.
    with sklearn.config_context(assume_finite=True, skip_parameter_validation=True):
        model.fit(encoding.encoded(), y, weights if np.ptp(weights) else None)


def _fit_means(model: Any, examples: Examples, settings: LearnerSettings) -> TreeEnsemble:
    """For trees whose nodes hold the mean target, or the classes' shares."""
    encoding = OrdinalEncoding.of(examples, settings.max_bins)
    _fit(model, encoding)
    members = getattr(model, "estimators_", [model])
    means = np.concatenate([member.tree_.value[:, 0] for member in members])
    if sklearn.base.is_classifier(model):
        means = means @ np.eye(examples.class_count)[model.classes_]  # a fold may lack a class
        means = means[:, -len(examples.mean) :]
    elif not examples.class_count:
        means = examples.centre + examples.scale * means
    effects = _shrunk(means - examples.mean, members, settings.penalty) / len(members)
    link = "share" if examples.class_count == 2 else "identity"
    return encoding.decoded(from_sklearn_trees(members, effects, link, examples.mean))


def _shrunk(means: Floats, members: Sequence[Any], penalty: float) -> Floats:
    """Hierarchical shrinkage: each step down a tree counts less the fewer rows it rests on, so no
    class gets a share of 0."""
    trees = [member.tree_ for member in members]
    sizes = np.array([tree.node_count for tree in trees])
    parents = roots = sizes.cumsum() - sizes
    children = np.hstack([[tree.children_left, tree.children_right] for tree in trees])
    is_split, children = children[0] >= 0, children + np.repeat(roots, sizes)
    rows = np.concatenate([tree.n_node_samples for tree in trees])[:, None]
    factor = rows / (rows + penalty)
    shrunk = factor * means
    while len(parents := parents[is_split[parents]]):
        below = children[:, parents]
        shrunk[below] = shrunk[parents] + factor[parents] * (means[below] - means[parents])
        parents = below.ravel()
    return shrunk
