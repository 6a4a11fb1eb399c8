"""The report of a comparison of learners."""

import numpy as np
import pandas as pd

from ...core.learning.comparison import LearnerComparison
from ...core.learning.names import learner_title
from ...core.palette import BLUE, CLASSES, GREY
from ..page import Report
from .curves import draw_roc
from .scores import (
    TITLES,
    class_table,
    commonest,
    draw_confusion,
    introduce,
    main_scores,
    rivals_table,
    show_errors,
)

_MOST_CLASSES_SHOWN = 8


def comparison_report(report: Report, result: LearnerComparison) -> None:
    problem, scores = result.problem, result.scores
    titles = {name: learner_title(name, bool(problem.classes)) for name in scores.index}
    best = result.validations[result.best]
    introduce(report, problem, "Best", best, result.baseline)
    rivals_table(report, problem, scores.rename(titles), result.baseline, ", best first")
    _spread(report, result, titles)

    report.section(f"Errors of the best: {titles[result.best]}")
    show_errors(report, problem, best)
    if problem.classes and len(scores) > 1:
        _by_class(report, result, titles)


def _spread(report: Report, result: LearnerComparison, titles: dict[str, str]) -> None:
    scores, indices = result.scores, np.arange(len(titles))
    caption = "Scores over all rows (blue) and in each fold (grey), and the time to fit"
    figure = report.figure(caption, 1 + 0.26 * len(titles))
    *panels, time = figure.subplots(1, 3, sharey=True, width_ratios=(3, 3, 2))
    scale, unit = (100, " (%)") if result.problem.classes else (1, "")
    for axes, score in zip(panels, main_scores(result.problem), strict=False):
        by_fold = np.array([result.by_fold[name][score] for name in titles])
        axes.plot(scale * by_fold, indices, "|", color=GREY)
        axes.plot(scale * scores[score].to_numpy(), indices, "o", color=BLUE)
        axes.set_xlabel(TITLES[score] + unit)
    time.barh(indices, scores["seconds"], color=GREY)
    time.set(xlabel="Processor time (s)", ylim=(len(titles) - 0.4, -0.6))
    time.set_yticks(indices, list(titles.values()))
    report.text(
        "Learners whose scores differ by much less than the folds do are about equally good. "
        "The winner of a close race owes a little of its score to luck."
    )


def _by_class(report: Report, result: LearnerComparison, titles: dict[str, str]) -> None:
    from matplotlib.lines import Line2D

    classes, validations = result.problem.scored_classes, result.validations
    kept = commonest(result.baseline, _MOST_CLASSES_SHOWN)
    tables = {
        title: class_table(validations[name], classes).iloc[kept] for name, title in titles.items()
    }
    report.section("All learners, class by class")
    if len(kept) < len(classes):
        report.text(f"These tables show the {len(kept)} commonest of the {len(classes)} classes.")

    def side_by_side(score: str) -> pd.DataFrame:
        return pd.DataFrame({title: table[score] for title, table in tables.items()}).T

    observed = side_by_side("observed_share").head(1).set_axis(["Observed"])
    shares = pd.concat([observed, side_by_side("predicted_share")]).rename_axis("Learner")
    report.table(shares, "Observed and predicted shares", dict.fromkeys(classes, ".1%"))
    for score in ("precision", "recall", "f1", "auc"):
        table = side_by_side(score).rename_axis("Learner")
        report.table(table, f"{TITLES[score]} by class", dict.fromkeys(classes, ".3f"))
    if len(kept) < len(classes):
        return

    lines = -(-len(titles) // 3)
    figure = report.figure("Where each observed class was put (% of its row)", 2.3 * lines)
    for index, (name, title) in enumerate(titles.items(), 1):
        axes = figure.add_subplot(lines, 3, index, title=title)
        draw_confusion(axes, validations[name], classes)

    shown = range(1 if len(classes) == 2 else 0, len(classes))
    lines = -(-len(shown) // 2)
    figure = report.figure("ROC curves of each class against the rest", 0.7 + 3 * lines)
    colours = dict(zip(titles.values(), CLASSES, strict=False))
    y, _, weights, folds = validations[result.best].scored()
    for index, code in enumerate(shown, 1):
        curves = {
            title: (y == code, validations[name].scored()[1][:, code])
            for name, title in titles.items()
            if validations[name].has_probabilities
        }
        axes = figure.add_subplot(lines, 2, index, title=classes[code])
        draw_roc(axes, curves, weights, colours, folds=folds, legend=False)
    keys = [Line2D([], [], color=colours[title], label=title) for title in curves]
    figure.legend(handles=keys, loc="outside lower center", ncols=4)
