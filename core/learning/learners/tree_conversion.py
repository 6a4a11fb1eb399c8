"""Trees fitted by LightGBM, XGBoost or scikit-learn, as a `TreeEnsemble` that predicts the same."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ...arrays import Array, Floats, Integers
from ...ranges import expand_ranges
from ..models.trees import LEAF, TreeEnsemble, round_down_to_float32

Nodes = dict[str, Array]
"""Arrays by node, tree after tree. Children are counted from their own tree's root."""

_LIGHTGBM_ZERO = float(np.float32(1e-35))  # it reads numbers this small as zero
_LIGHTGBM_LINKS = {"binary": "logistic", "multiclass": "softmax"}
_XGBOOST_LINKS = {"binary:logistic": "logistic", "multi:softprob": "softmax"}


def from_lightgbm(
    booster: Any, base: Floats | None = None, *, weighted: bool = False
) -> TreeEnsemble:
    """`base` is the initial score, if one was given in training.

    If the rows were `weighted`, a node's cover is their summed Hessian, as in XGBoost: a count
    would centre SHAP values on the sample, not on the population.
    """
    cover = "weight" if weighted else "count"
    text = booster.model_to_string().partition("end of trees")[0]

    def lines(key: str) -> list[str]:
        return re.findall(f"\n{key}=(.*)", text)

    def numbers(key: str, kind: type = float) -> Array:
        return np.array(" ".join(lines(key)).split(), kind)

    # Each tree's splits come before its leaves.
    leaf_counts = numbers("num_leaves", int)
    sizes = 2 * leaf_counts - 1
    tree, number = expand_ranges(np.zeros_like(sizes), sizes)
    is_split = number < leaf_counts[tree] - 1
    decision, threshold = numbers("decision_type", int), numbers("threshold")
    categorical, saw_unknown = decision & 1 > 0, decision >> 2 == 2
    splits = {
        "variable": numbers("split_feature", int),
        "threshold": np.where(threshold == -_LIGHTGBM_ZERO, np.nextafter(threshold, -1), threshold),
        # A split that met no unknown value in training reads one as zero.
        "unknown_left": ~categorical & np.where(saw_unknown, decision & 2 > 0, threshold >= 0),
        "gain": numbers("split_gain"),
        "cover": numbers(f"internal_{cover}"),
    }
    for side in ("left", "right"):
        child = numbers(f"{side}_child", int)
        splits[side] = np.where(child < 0, leaf_counts[tree[is_split]] - 1 + ~child, child)
    nodes = {name: np.full(len(tree), LEAF, values.dtype) for name, values in splits.items()}
    for name, values in splits.items():
        nodes[name][is_split] = values
    nodes["cover"][~is_split] = " ".join(line or "0" for line in lines(f"leaf_{cover}")).split()
    nodes["value"] = np.zeros((len(tree), 1))
    nodes["value"][~is_split, 0] = numbers("leaf_value")

    bitsets = [
        bits
        for words, ends in zip(lines("cat_threshold"), lines("cat_boundaries"), strict=True)
        for bits in np.split(np.array(words.split(), np.uint32), np.array(ends.split()[1:-1], int))
    ]
    going_left = {
        node: np.flatnonzero(np.unpackbits(bits.view(np.uint8), bitorder="little"))
        for node, bits in zip(np.flatnonzero(is_split)[categorical], bitsets, strict=True)
    }
    scores = booster.num_model_per_iteration()
    trees = _Converted(nodes, sizes, np.arange(len(sizes)) % scores, going_left)
    link = _LIGHTGBM_LINKS.get(lines("objective")[0].split()[0], "identity")
    return trees.ensemble(booster.num_feature(), link, np.zeros(scores) if base is None else base)


def from_xgboost(booster: Any, base: Floats | None = None) -> TreeEnsemble:
    """`base` is the base margin, if one was given in training."""
    learner = json.loads(booster.save_raw("json"))["learner"]
    link = _XGBOOST_LINKS.get(learner["objective"]["name"], "identity")
    if base is None:
        stated = learner["learner_model_param"]
        base = np.ones(max(1, int(stated["num_class"]))) * json.loads(stated["base_score"])
        base = np.log(base / (1 - base)) if link == "logistic" else base
    model = learner["gradient_booster"]["model"]

    def joined(key: str, kind: type = int) -> Array:
        return np.array([value for tree in model["trees"] for value in tree[key]], kind)

    left, right = joined("left_children"), joined("right_children")
    conditions = joined("split_conditions", np.float32)
    # XGBoost lists the categories that go right, so those splits are mirrored.
    mirrored = joined("split_type", bool)
    nodes = {
        "variable": np.where(left < 0, LEAF, joined("split_indices")),
        "threshold": _widened(np.nextafter(conditions, np.float32(-np.inf))),
        "unknown_left": joined("default_left", bool) ^ mirrored,
        "left": np.where(mirrored, right, left),
        "right": np.where(mirrored, left, right),
        "cover": joined("sum_hessian", float),
        "gain": joined("loss_changes", float),
        "value": conditions[:, None],
    }
    sizes = np.array([len(tree["left_children"]) for tree in model["trees"]])
    going_left = {
        root + node: tree["categories"][start : start + size]
        for root, tree in zip(sizes.cumsum() - sizes, model["trees"], strict=True)
        for node, start, size in zip(
            tree["categories_nodes"],
            tree["categories_segments"],
            tree["categories_sizes"],
            strict=True,
        )
    }
    trees = _Converted(nodes, sizes, np.array(model["tree_info"]), going_left)
    return trees.ensemble(booster.num_features(), link, base)


def from_sklearn(model: Any) -> TreeEnsemble:
    """A decision tree or a forest."""
    members = getattr(model, "estimators_", [model])
    values = np.concatenate([member.tree_.value[:, 0] for member in members]) / len(members)
    if len(getattr(model, "classes_", ())) == 2:
        return from_sklearn_trees(members, values[:, 1:], "share", np.zeros(1))
    return from_sklearn_trees(members, values, "identity", np.zeros(values.shape[1]))


def from_sklearn_trees(
    members: Sequence[Any], values: Floats, link: str, base: Floats, scores_apart: bool = False
) -> TreeEnsemble:
    """With these values by node. With `scores_apart`, the trees serve the raw scores in turn."""

    def joined(name: str) -> Array:
        return np.concatenate([getattr(member.tree_, name) for member in members])

    sizes = np.array([member.tree_.node_count for member in members])
    left, right = joined("children_left"), joined("children_right")
    cover, root = joined("weighted_n_node_samples"), np.repeat(sizes.cumsum() - sizes, sizes)
    loss = joined("impurity") * cover
    nodes = {
        "variable": np.maximum(joined("feature"), LEAF),
        "threshold": _widened(round_down_to_float32(joined("threshold"))),
        "unknown_left": joined("missing_go_to_left"),
        "left": left,
        "right": right,
        "cover": cover,
        "gain": loss - loss[root + left] - loss[root + right],
        "value": values,
    }
    columns = np.arange(len(members)) % len(base) if scores_apart else np.zeros(len(members), int)
    return _Converted(nodes, sizes, columns, {}).ensemble(members[0].n_features_in_, link, base)


def with_new_gaps_on_larger_side(trees: TreeEnsemble, training: Floats) -> TreeEnsemble:
    """Where training met no unknown value of a variable, one goes the way of most rows."""
    with_gaps = np.flatnonzero(np.isnan(training).any(axis=0))
    unmet = (trees.variable != LEAF) & ~np.isin(trees.variable, with_gaps)
    most_go_left = trees.cover[trees.left] >= trees.cover[trees.right]
    return replace(trees, unknown_left=np.where(unmet, most_go_left, trees.unknown_left))


class _Converted(NamedTuple):
    nodes: Nodes
    sizes: Integers
    columns: Integers
    going_left: Mapping[int, Sequence[int] | Integers]
    """For each split on categories, those that go left."""

    def ensemble(self, variable_count: int, link: str, base: Floats) -> TreeEnsemble:
        nodes, starts = dict(self.nodes), np.append(0, self.sizes.cumsum())
        leaf, root = nodes["variable"] == LEAF, np.repeat(starts[:-1], self.sizes)
        for side in ("left", "right"):
            nodes[side] = np.where(leaf, -1, nodes[side] + root)
        nodes["gain"] = np.where(leaf, 0, nodes["gain"])
        nodes["value"] = np.where(leaf[:, None], nodes["value"], 0)
        # Wide enough for every code, since the libraries send those that they do not list right.
        width = max((max(255, max(codes) + 1) for codes in self.going_left.values()), default=0)
        sets, nodes["category_set"] = (
            np.zeros((len(self.going_left), width), bool),
            np.full(len(leaf), -1),
        )
        for row, (node, codes) in enumerate(self.going_left.items()):
            sets[row, codes], nodes["category_set"][node] = True, row
        return TreeEnsemble(variable_count, link, base, starts, self.columns, sets=sets, **nodes)


def _widened(limits: Floats) -> Floats:
    """The largest 64-bit floats that round to no more than these 32-bit ones."""
    with np.errstate(over="ignore"):
        halfway = (limits.astype(float) + np.nextafter(limits, np.float32(np.inf))) / 2
        return np.where(
            halfway.astype(np.float32) > limits, np.nextafter(halfway, -np.inf), halfway
        )
