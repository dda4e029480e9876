"""An evaluation as one HTML file that loads nothing."""

import base64
import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

import jinja2
import numpy as np
from matplotlib.figure import Figure

from volterrafaces.engines.papers.kdda import KddaEngine, KddaModel
from volterrafaces.evaluation import plots, studies
from volterrafaces.evaluation.figures import Evaluation
from volterrafaces.evaluation.output import Groups, interval_table, main_table
from volterrafaces.evaluation.protocol import Experiment, Result

_WIDTHS = np.array([0.03, 0.1, 0.3, 1, 3, 10, 30])
_PROBES_DRAWN = 20


@dataclass(frozen=True)
class Panel:
    title: str
    caption: str
    figure: Figure

    @property
    def source(self) -> str:
        picture = io.BytesIO()
        self.figure.savefig(picture, format="png", metadata={"Software": None})
        return f"data:image/png;base64,{base64.b64encode(picture.getvalue()).decode()}"


def write_report(
    path: Path, title: str, evaluations: Sequence[Evaluation], groups: Groups, skipped: dict[str, str]
) -> None:
    """What needs one model of each engine uses the largest training size."""
    size = max(each.result.train_per_person or 0 for each in evaluations) or None
    largest = [each for each in evaluations if each.result.train_per_person == size]
    panels = [
        Panel(
            "Error against training size", "Mean and standard deviation.", plots.error_by_size(evaluations)
        ),
        Panel("Cumulative match curve", "The mean over the splits.", plots.cmc(evaluations)),
    ]
    if both := [each for each in largest if each.overall.named and each.overall.strangers_named]:
        caption = (
            "Each line is what other thresholds would give. Its dot is the threshold for the chosen rate."
        )
        panels.insert(0, Panel("Named against false matches", caption, plots.trade_off(both)))
    template = files("volterrafaces.evaluation").joinpath("report.html").read_text(encoding="utf-8")
    page = jinja2.Template(template, autoescape=True, undefined=jinja2.StrictUndefined).render(
        title=f"{', '.join(each.engine.name for each in largest)} on {title}",
        tables=(main_table(evaluations), interval_table(evaluations, groups)),
        panels=panels,
        sections=[(each, list(_model_panels(each))) for each in largest],
        first=evaluations[0],
        too_few={each.result.train_per_person: each.result.skipped_people for each in evaluations},
        skipped=skipped,
    )
    path.write_text(page, encoding="utf-8", errors="backslashreplace")


def _model_panels(evaluation: Evaluation) -> Iterator[Panel]:
    engine, experiment, result = evaluation.engine, evaluation.experiment, evaluation.result
    yield from _kernels(experiment, result)
    if isinstance(engine, KddaEngine) and isinstance(result.model, KddaModel):
        yield _features(experiment, result, result.model)
        yield from _sweeps(experiment, engine, result)


def _kernels(experiment: Experiment, result: Result) -> Iterator[Panel]:
    if (pictures := result.model.kernel_pictures()) is None:
        return
    yield Panel("Kernels", "The linear part of each patch's first kernel.", plots.kernels(pictures))
    people = experiment.people(result.train_per_person)[:3]
    rows = [row for person in people for row in np.flatnonzero(experiment.labels == person)[[0, -1]]]
    faces = [studies.volterraface(result.model, experiment.samples[row].face) for row in rows]
    names = ", ".join(experiment.names[person] for person in people)
    yield Panel("Volterraface responses", f"A column a person: {names}.", plots.responses(faces))


def _features(experiment: Experiment, result: Result, model: KddaModel) -> Panel:
    people = np.array(experiment.people(result.train_per_person)[: len(plots.COLOURS)])
    split, labels = next(experiment.splits(result.train_per_person)), experiment.labels
    trained = split.gallery[np.isin(labels[split.gallery], people)]
    probes = [split.probes[labels[split.probes] == person][:_PROBES_DRAWN] for person in people]
    rows = np.concatenate([trained, *probes])
    features = model.transform(experiment.prepared(model.engine, rows))[:, 0]
    figure = plots.first_features(features, np.searchsorted(people, labels[rows]), np.arange(len(trained)))
    names = "; ".join(f"{number}: {experiment.names[person]}" for number, person in enumerate(people, 1))
    return Panel("KDDA's first two features", f"Training faces are solid, probes hollow. {names}.", figure)


def _sweeps(experiment: Experiment, engine: KddaEngine, result: Result) -> Iterator[Panel]:
    counts = np.unique(np.linspace(min(2, result.people - 1), result.people - 1, 7).round().astype(np.int64))
    sweeps = [
        ("kernel_width", "kernel width", "KDDA's sigma², in median squared distances", _WIDTHS),
        ("svm_width", "the SVM's width", "The SVM's sigma², in variances of the features", _WIDTHS),
        ("features", "feature count", "KDDA features", counts),
    ]
    for option, title, label, values in sweeps:
        if option == "svm_width" and engine.options.classifier == "nearest":
            continue
        errors = studies.sweep(experiment, engine, result.train_per_person, option, values)
        figure = plots.error_by_option(label, values, errors, log=option != "features")
        caption = (
            f"The option {option}, on at most {studies.SPLITS} splits of {studies.SWEEP_PROBES} probes. "
            "A value picked here has seen these probes: confirm it on other faces."
        )
        yield Panel(f"Error against {title}", caption, figure)
