"""`volterrafaces evaluate`: the papers' protocol on local data, with no service."""

import json
import os
import re
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from volterrafaces.cli.options import LevelOption
from volterrafaces.errors import InvalidError

if TYPE_CHECKING:
    from rich.progress import Progress as Bars

    from volterrafaces.core.types import Progress
    from volterrafaces.evaluation.protocol import Result

_ENGINES = "volterra, volterra-paper, kdda-svm, hybrid, eigenfaces, fisherfaces, laplacianfaces, kpca or gda."
_SIZES = "Training images a person, such as 2,5. By default 5, or all of them with --test."


def evaluate(
    data: Annotated[Path, typer.Argument(help="A .mat file with fea and gnd, or a folder a person.")],
    engine: Annotated[str, typer.Option(help=_ENGINES)] = "volterra",
    train_per_person: Annotated[str | None, typer.Option(metavar="N,...", help=_SIZES)] = None,
    splits: Annotated[int, typer.Option(min=1, max=1000, help="Random splits for each size.")] = 10,
    seed: Annotated[int, typer.Option(min=0, help="Chooses the splits.")] = 0,
    option: Annotated[list[str] | None, typer.Option(metavar="K=V", help="An engine option.")] = None,
    test: Annotated[Path | None, typer.Option(help="Take the probes from this folder or file.")] = None,
    framing: Annotated[
        Literal["photos", "crops"] | None, typer.Option(help="By default, the images' size decides.")
    ] = None,
    level: LevelOption = None,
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
    """Measure an engine's error on labelled faces, as the papers do. Needs no service."""
    from rich.console import Console
    from rich.progress import Progress as Bars

    from volterrafaces.engines.registry import configure
    from volterrafaces.evaluation.data import load
    from volterrafaces.evaluation.methods import method_class
    from volterrafaces.evaluation.output import summary, write_predictions
    from volterrafaces.evaluation.protocol import Experiment, Protocol
    from volterrafaces.server.config import load_settings

    # Whatever can be refused is refused before the first image is read.
    sizes, mat_shape = _sizes(train_per_person, fixed_test=test is not None), _shape(shape)
    _check_writable(predictions, report)
    kind, options, models = method_class(engine), _options(option or []), load_settings().models_path
    if size and "size" in kind.options_type.model_fields:
        options, size = options | {"size": size}, None
    configure(kind, options, framing or "crops", models).check_ready()

    console = Console(stderr=True)
    with Bars(console=console, transient=True, disable=not console.is_terminal) as bars:
        known = load(data, framing, mat_shape, _bar(bars, "Reading"), level)
        if framing is None:
            known.check_framing(data)
        asked = None
        if test:
            asked = load(test, known.framing, mat_shape, _bar(bars, "Reading probes"), level)
            if framing is None:
                asked.check_framing(test)
        skipped = known.skipped | {f"{test}/{k}": why for k, why in (asked.skipped if asked else {}).items()}
        _warn_of_files(skipped)
        if size:
            known, asked = known.resized(size), asked and asked.resized(size)
        experiment = Experiment(known, Protocol(splits, seed, max_probes), asked)
        for each in sizes:
            experiment.people(each)
        method = configure(kind, options, known.framing, models)
        results = [experiment.run(method, each, _bar(bars, f"{each or 'All'} a person")) for each in sizes]

    _warn_of_people(results, engine)
    answer = {"results": list(map(summary, results)), "skipped_files": len(skipped)}
    typer.echo(json.dumps(answer) if as_json else _table(results))
    if predictions:
        write_predictions(predictions, experiment, results)
    if report:
        from volterrafaces.evaluation.report import write_report

        with console.status("Making the report"):
            write_report(report, data.resolve().name, experiment, method, results, skipped)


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


def _warn_of_people(results: "list[Result]", engine: str) -> None:
    for result in results:
        where = f"At {result.train_per_person or 'all images'} a person"
        if result.skipped_people:
            names = ", ".join(map(repr, result.skipped_people))
            typer.echo(f"{where}, skipped for too few images: {names}", err=True)
        if not result.learned:
            typer.echo(
                f"{where}, {engine} has too little to learn from: volterra's starter answered.", err=True
            )


def _table(results: "list[Result]") -> str:
    rows = [("Train a person", "Error %", "Std dev", "People", "Probes", "Splits")]
    for r in results:
        spread = "-" if r.deviation is None else f"{r.deviation:.2f}"
        counts = str(r.people), str(len(r.outcomes[0].probes)), str(len(r.outcomes))
        rows.append((str(r.train_per_person or "all"), f"{r.error:.2f}", spread, *counts))
    return "\n".join("  ".join(c.rjust(len(h)) for c, h in zip(row, rows[0], strict=True)) for row in rows)
