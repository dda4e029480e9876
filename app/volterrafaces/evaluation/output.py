"""Evaluations as JSON and as tables, and predictions as CSV."""

import csv
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from volterrafaces.evaluation.figures import Evaluation, Share

Groups = Mapping[str, set[str]]

_COLUMNS = ("train_per_person", "split", "probe", "person", "predicted", "correct", "score", "engine")
_SHARES = ("Named %", "Misnamed %", "Strangers named %")


def summary(evaluation: Evaluation, groups: Groups) -> dict[str, Any]:
    result, overall = evaluation.result, evaluation.overall
    return {
        "engine": evaluation.engine.name,
        "train_per_person": result.train_per_person,
        "error_percent": result.error,
        "std_percent": result.deviation,
        "standard_error_percent": result.standard_error,
        "split_errors_percent": result.errors,
        "people": result.people,
        "probes": len(result.outcomes[0].probes),
        "skipped_people": result.skipped_people,
        "answered_by": result.model.engine.name,
        "settings": result.model.describe(),
        "false_match_rate": evaluation.door.rate,
        "named_percent": overall.named and overall.named.percent,
        "strangers_named_percent": overall.strangers_named and overall.strangers_named.percent,
        "figures": asdict(overall),
        "groups": {name: asdict(evaluation.figures(people)) for name, people in groups.items()},
    }


def main_table(evaluations: Sequence[Evaluation]) -> list[list[str]]:
    rows = [
        ["Engine", "Train a person", "Error %", "Std dev", "People", "Probes", "Splits", "Rate %", *_SHARES]
    ]
    for each in evaluations:
        result, (_, *shares) = each.result, vars(each.overall).values()
        spread = "-" if result.deviation is None else f"{result.deviation:.2f}"
        counts = map(str, (result.people, len(result.outcomes[0].probes), len(result.outcomes)))
        percents = ("-" if share is None else f"{share.percent:.2f}" for share in shares)
        rows.append(
            [*_title(each), f"{result.error:.2f}", spread, *counts, f"{100 * each.door.rate:g}", *percents]
        )
    return rows


def interval_table(evaluations: Sequence[Evaluation], groups: Groups) -> list[list[str]]:
    """Each figure with its interval, for everyone and then by group."""

    def row(each: Evaluation, group: str, people: set[str]) -> list[str]:
        shares: list[Share | None] = list(vars(each.figures(people)).values())
        return [*_title(each), group, str(len(people)), *(str(share or "-") for share in shares)]

    return [["Engine", "Train a person", "Group", "People", "Error %", *_SHARES]] + [
        row(each, group, people)
        for each in evaluations
        for group, people in [("(everyone)", set(each.experiment.names)), *groups.items()]
    ]


def _title(evaluation: Evaluation) -> tuple[str, str]:
    return evaluation.engine.name, str(evaluation.result.train_per_person or "all")


def _text(value: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    return f"'{value}" if value.lstrip().startswith(("=", "+", "-", "@")) else value


def write_predictions(path: Path, evaluations: Sequence[Evaluation]) -> None:
    # Without the byte order mark, Excel misreads names that are not ASCII.
    with path.open("w", newline="", encoding="utf-8-sig", errors="backslashreplace") as file:
        writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
        writer.writerow(_COLUMNS)
        for each in evaluations:
            size, experiment = each.result.train_per_person, each.experiment
            for split, outcome in enumerate(each.result.outcomes, 1):
                for row, label, score in zip(
                    outcome.probes, outcome.candidates[:, 0], outcome.scores, strict=True
                ):
                    sample, predicted = experiment.samples[row], experiment.names[label]
                    texts = map(_text, (sample.source, sample.person, predicted))
                    correct = int(predicted == sample.person)
                    writer.writerow([size, split, *texts, correct, round(float(score), 5), each.engine.name])
