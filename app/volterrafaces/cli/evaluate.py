"""`volterrafaces evaluate`: the papers' protocol on local data, with no service."""

import json
import os
import re
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from volterrafaces.cli.options import LevelOption, NamesOption
from volterrafaces.cli.terminal import say, say_table, warn
from volterrafaces.errors import InvalidError

if TYPE_CHECKING:
    from rich.progress import Progress as Bars

    from volterrafaces.core.types import Progress
    from volterrafaces.evaluation.figures import Evaluation

_ENGINES = (
    "volterra (the default), hybrid, volterra-paper, kdda-svm, eigenfaces, fisherfaces, laplacianfaces, "
    "kpca or gda. Repeat it to compare."
)
_SIZES = "Training images a person, such as 2,5. By default 5, or all of them with --test."


def evaluate(
    data: Annotated[Path, typer.Argument(help="A .mat file with fea and gnd, or a folder a person.")],
    engine: Annotated[list[str] | None, typer.Option(help=_ENGINES)] = None,
    train_per_person: Annotated[str | None, typer.Option(metavar="N,...", help=_SIZES)] = None,
    splits: Annotated[int, typer.Option(min=1, max=1000, help="Random splits for each size.")] = 10,
    seed: Annotated[int, typer.Option(min=0, help="Chooses the splits.")] = 0,
    option: Annotated[list[str] | None, typer.Option(metavar="K=V", help="An engine option.")] = None,
    test: Annotated[Path | None, typer.Option(help="Take the probes from this folder or file.")] = None,
    rate: Annotated[
        float | None, typer.Option("--false-match-rate", help="As 0.001 for 0.1%. By default, the engine's.")
    ] = None,
    groups: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Your CSV of person and group, for figures by group.")
    ] = None,
    framing: Annotated[
        Literal["photos", "crops"] | None, typer.Option(help="By default, the images' size decides.")
    ] = None,
    level: LevelOption = None,
    names_from_files: NamesOption = False,
    size: Annotated[int | None, typer.Option(min=8, max=128, help="The faces' side in pixels.")] = None,
    shape: Annotated[
        str | None, typer.Option(metavar="WxH", help="A .mat file's images, if not square.")
    ] = None,
    max_probes: Annotated[int | None, typer.Option(min=1, help="Random probes a split, not all.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print only JSON.")] = False,
    predictions: Annotated[
        Path | None, typer.Option("--csv", dir_okay=False, help="Write each probe's prediction here.")
    ] = None,
    report: Annotated[Path | None, typer.Option(dir_okay=False, help="Write an HTML report here.")] = None,
) -> None:
    """Measure errors, members named and strangers named on labelled faces. Needs no service."""
    from rich.console import Console
    from rich.progress import Progress as Bars

    from volterrafaces.engines.registry import configure
    from volterrafaces.evaluation import output
    from volterrafaces.evaluation.data import load_with_probes
    from volterrafaces.evaluation.door import measure_door
    from volterrafaces.evaluation.figures import Evaluation
    from volterrafaces.evaluation.groups import group_members, read_tables
    from volterrafaces.evaluation.methods import method_class, options_for
    from volterrafaces.evaluation.protocol import Experiment, Protocol
    from volterrafaces.schemas.fields import checked_rate

    # Whatever can be refused is refused before the first image is read.
    sizes, mat_shape = _sizes(train_per_person, fixed_test=test is not None), _shape(shape)
    _check_writable(predictions, report)
    rate, tables = None if rate is None else checked_rate(rate), read_tables(groups) if groups else None
    kinds = [method_class(name) for name in dict.fromkeys(engine or ["volterra"])]
    chosen = dict(zip(kinds, options_for(kinds, _options(option or [])), strict=True))
    for kind, options in chosen.items():
        options |= {"size": size} if size and "size" in kind.options_type.model_fields else {}
        configure(kind, options, framing or "crops").check_ready()

    console, evaluations = Console(stderr=True), []
    with Bars(console=console, transient=True, disable=not console.is_terminal) as bars:
        known, asked = load_with_probes(
            data, test, framing, mat_shape, _bar(bars, "Reading"), level, names_from_files
        )
        skipped = known.skipped | {f"{test}/{k}": why for k, why in (asked.skipped if asked else {}).items()}
        _warn_of_files(skipped)
        whole = Experiment(known, Protocol(splits, seed, max_probes), asked)
        members = group_members(tables, whole.names) if tables else {}
        for each in sizes:
            whole.people(each)
        for kind, options in chosen.items():
            experiment = whole
            if size and "size" not in options:
                experiment = Experiment(known.resized(size), whole.protocol, asked and asked.resized(size))
            method = configure(kind, options, experiment.framing)
            for each in sizes:
                title = f"{kind.name}, {each or 'all'} a person"
                result = experiment.run(method, each, _bar(bars, title))
                door = measure_door(
                    experiment, method, each, rate or kind.default_rate, _bar(bars, "Strangers")
                )
                evaluations.append(Evaluation(method, experiment, result, door))

    _warn_of_people(evaluations)
    if as_json:
        results = [output.summary(each, members) for each in evaluations]
        typer.echo(json.dumps({"results": results, "skipped_files": len(skipped)}))
    else:
        say_table(output.main_table(evaluations))
        if members:
            say("")
            say_table(output.interval_table(evaluations, members))
    if predictions:
        output.write_predictions(predictions, evaluations)
    if report:
        from volterrafaces.evaluation.report import write_report

        with console.status("Making the report"):
            write_report(report, data.resolve().name, evaluations, members, skipped)


def _bar(bars: "Bars", title: str) -> "Progress":
    task = bars.add_task(title, total=1)
    return lambda share: bars.update(task, completed=share)


def _sizes(text: str | None, fixed_test: bool) -> list[int | None]:
    if text is None:
        return [None if fixed_test else 5]
    if not all(re.fullmatch(r"\s*0*[1-9][0-9]{0,8}\s*", part) for part in text.split(",")):
        raise InvalidError(
            "invalid_sizes", f"--train-per-person takes numbers from 1, such as 2,5, not {text!r}."
        )
    return [int(part) for part in text.split(",")]


def _shape(text: str | None) -> tuple[int, int] | None:
    if text is None:
        return None
    if not (found := re.fullmatch(r"([0-9]{1,6})[xX]([0-9]{1,6})", text)):
        raise InvalidError(
            "invalid_shape", f"--shape takes a width and a height, such as 92x112, not {text!r}."
        )
    return int(found[1]), int(found[2])


def _options(pairs: list[str]) -> dict[str, Any]:
    options = {}
    for pair in pairs:
        name, equals, value = pair.partition("=")
        if not equals:
            raise InvalidError("invalid_options", f"--option takes NAME=VALUE, not {pair!r}.")
        try:
            options[name] = json.loads(value)
        except ValueError:
            options[name] = value
    return options


def _check_writable(*paths: Path | None) -> None:
    for path in filter(None, paths):
        if not (path.parent.is_dir() and os.access(path if path.exists() else path.parent, os.W_OK)):
            raise InvalidError("unwritable", f"Cannot write {path}: its folder is missing or read-only.")


def _warn_of_files(skipped: dict[str, str]) -> None:
    for why, count in Counter(skipped.values()).items():
        example = next(path for path, reason in skipped.items() if reason == why)
        typer.echo(f"Skipped {example!r}{f' and {count - 1} more' if count > 1 else ''}: {why}", err=True)


def _warn_of_people(evaluations: "list[Evaluation]") -> None:
    lines = []
    for each in evaluations:
        where = f"At {each.result.train_per_person or 'all images'} a person"
        if names := ", ".join(map(repr, each.result.skipped_people)):
            lines.append(f"{where}, skipped for too few images: {names}")
        if not each.result.learned:
            lines.append(
                f"{where}, {each.engine.name} has too little to learn from: volterra's starter answered."
            )
        if each.overall.strangers_named is None:
            lines.append(
                "There are no strangers to measure. Add people who are not enrolled to the test data."
            )
    for line in dict.fromkeys(lines):
        warn(line)
