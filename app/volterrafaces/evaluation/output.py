"""Results as JSON, and predictions as CSV."""

import csv
from pathlib import Path
from typing import Any

from volterrafaces.evaluation.protocol import Experiment, Result

_COLUMNS = ("train_per_person", "split", "probe", "person", "predicted", "correct", "score")


def summary(result: Result) -> dict[str, Any]:
    return {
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
    }


def _text(value: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    return f"'{value}" if value.lstrip().startswith(("=", "+", "-", "@")) else value


def write_predictions(path: Path, experiment: Experiment, results: list[Result]) -> None:
    # Without the byte order mark, Excel misreads names that are not ASCII.
    with path.open("w", newline="", encoding="utf-8-sig", errors="backslashreplace") as file:
        writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
        writer.writerow(_COLUMNS)
        for result in results:
            for split, outcome in enumerate(result.outcomes, 1):
                for row, label, score in zip(
                    outcome.probes, outcome.candidates[:, 0], outcome.scores, strict=True
                ):
                    sample, predicted = experiment.samples[row], experiment.names[label]
                    texts = map(_text, (sample.source, sample.person, predicted))
                    correct = int(predicted == sample.person)
                    writer.writerow([result.train_per_person, split, *texts, correct, round(float(score), 5)])
