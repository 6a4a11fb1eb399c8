"""The report of a trained model."""

import numpy as np
import pandas as pd

from ...core.learning.learners.settings import TREE_LEARNERS
from ...core.learning.learners.trainer import Trial
from ...core.learning.names import learner_title
from ...core.learning.training import Trained
from ...core.palette import BLUE, class_colours
from ..page import Report
from ..plots import bars, short
from .scores import FORMATS, TITLES, introduce, main_scores, rivals_table, score_table, show_errors

_SETTINGS = {
    "rounds": "Trees or passes",
    "leaves": "Leaves",
    "depth": "Depth",
    "min_leaf": "Fewest rows in a leaf",
    "feature_fraction": "Share of fields",
    "learning_rate": "Learning rate",
    "penalty": "Penalty",
    "hidden": "Hidden layers",
    "kernel_width": "Kernel width",
}
_POOLED = "All rows"


def training_report(report: Report, trained: Trained) -> None:
    problem, validation = trained.problem, trained.validation
    title = learner_title(validation.learner, bool(problem.classes))
    introduce(report, problem, "Learner", validation, trained.baseline)

    rivals = {f"{title}, by segment": validation} if trained.segments else {}
    rivals[title] = trained.pooled.validation
    if trained.pooled.linear is not None:
        rivals[learner_title("linear", bool(problem.classes))] = trained.pooled.linear
    scores = pd.DataFrame({name: each.scores() for name, each in rivals.items()}).T
    rivals_table(report, problem, scores, trained.baseline)
    if problem.folds.count > 1:
        by_fold = validation.scores_by_fold()[list(main_scores(problem))]
        score_table(report, by_fold.rename(lambda n: n + 1).rename_axis("Fold"), "Scores by fold")

    if trained.segments:
        _segments(report, trained)
    report.section("Errors")
    show_errors(report, problem, validation)
    _importance(report, trained)
    _tuning(report, trained)


def _segments(report: Report, trained: Trained) -> None:
    problem, rows = trained.problem, []
    linear = learner_title("linear", bool(problem.classes))
    for code, (name, fit) in enumerate(trained.segments.items()):
        mask = problem.segment_of_row == code
        found = {
            "Its own": fit.validation.scores(),
            "Pooled": trained.pooled.validation.scores(mask),
        }
        if fit.linear is not None:
            found[linear] = fit.linear.scores()
        rows += [
            {"Segment": name, "Rows": int(mask.sum()), "Model": model}
            | {TITLES[score]: scores[score] for score in main_scores(problem)}
            for model, scores in found.items()
        ]
    report.section(f"Segments by '{problem.segment_field}'")
    report.text(
        "Where a segment's own model beats the pooled one on the same rows, the fields act "
        "differently there. Where it does not, the pooled model's extra rows are worth more."
    )
    report.table(pd.DataFrame(rows), "Scores within each segment", FORMATS)


def _importance(report: Report, trained: Trained) -> None:
    report.section("Importance")
    groups = trained.importance.get("group")
    table = trained.importance.iloc[:, : 1 + len(trained.segments)]
    table = table.set_axis([_POOLED, *trained.segments], axis=1).rename_axis("Field")
    if table[_POOLED].isna().all():
        report.text("No field changes what the model predicts.")
        return
    report.text(
        (
            "Importance is each field's share of the fall in loss from all splits. "
            if trained.by_splits
            else "Importance is each field's share of the rise in loss when it is shuffled. "
        )
        + "Fields that say the same thing share it. It shows what the model uses, not causes."
    )
    shown, colours = table[_POOLED], None
    if groups is not None:
        by_group = class_colours(groups.unique())
        colours = [by_group[group] for group in groups[table.index]]
        shown = shown.rename(lambda name: f"{groups[name]}: {name}")
    bars(report, shown, "Relative importance", "%", colours=colours, spec=".1f")
    formats = dict.fromkeys(table, ".1f")
    if trained.segments:
        report.table(table, "Importance in each segment's model (%)", formats)
    if groups is not None:
        sums = table.groupby(groups).sum().sort_values(_POOLED, ascending=False)
        report.table(sums.rename_axis("Group"), "Importance by group of fields (%)", formats)


def _tuning(report: Report, trained: Trained) -> None:
    fits = [(_POOLED, trained.pooled), *trained.segments.items()]
    trials = trained.pooled.trials
    if not trials or (len(trials) == 1 and not len(trials[0].curve)):
        return
    classifies = bool(trained.problem.classes)
    measure = "Log loss" if classifies else "RMSE"

    def error(loss: np.ndarray | float) -> np.ndarray | float:
        return loss if classifies else np.sqrt(loss)

    report.section("Tuning")
    report.text(
        "The saved model's settings were chosen on parts of the rows held out for that purpose. "
        "Each scored fold made its own choice, so these figures are not its scores."
    )
    tried = _settings_table(trials)
    swept = _SETTINGS["leaves"] in tried and set(tried) <= {
        _SETTINGS["leaves"],
        _SETTINGS["rounds"],
    }
    stopped = len(trials[0].curve) > 0
    if swept or stopped:
        panels = report.figure("Held-out error; a dot marks the choice", 3).subplots(
            1, swept + stopped, squeeze=False
        )[0]
        colours = class_colours(trained.segments)
        for name, fit in fits:
            style = {"color": colours.get(name, "black" if colours else BLUE), "marker": "o"}
            best = int(np.argmin([trial.loss for trial in fit.trials]))
            if swept:
                splits = [trial.settings.leaves - 1 for trial in fit.trials]
                errors = [error(trial.loss) for trial in fit.trials]
                panels[0].plot(splits, errors, markevery=[best], **style)
                panels[0].set(xlabel="Splits per tree", ylabel=measure)
            if stopped:
                rounds, losses = fit.trials[best].curve.T
                chosen = [int(np.searchsorted(rounds, fit.settings.rounds))]
                panels[-1].plot(rounds, error(losses), markevery=chosen, **style)
                unit = "Trees" if trained.model.learner in TREE_LEARNERS else "Passes"
                panels[-1].set(xlabel=unit, ylabel=measure)
        if trained.segments:
            panels[-1].legend(panels[-1].lines, [short(name) for name, _ in fits])
    if len(trials) > 1:
        tried[measure] = [error(trial.loss) for trial in trials]
        best_first = tried.sort_values(measure, kind="stable").head(10)
        report.table(best_first, "The best of the settings tried on all rows", {measure: "#.4g"})


def _settings_table(trials: list[Trial]) -> pd.DataFrame:
    """The settings in which the trials differ."""
    table = pd.DataFrame(
        {title: [getattr(t.settings, name) for t in trials] for name, title in _SETTINGS.items()}
    )
    limits = [_SETTINGS["leaves"], _SETTINGS["depth"]]
    table[limits] = table[limits].replace(0, np.nan)
    return table.loc[:, table.nunique(dropna=False) > 1]
