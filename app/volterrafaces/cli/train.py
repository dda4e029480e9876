"""`volterrafaces train`."""

import time
from typing import TYPE_CHECKING, Annotated

import typer

from volterrafaces.cli.options import CollectionOption, JsonOption, UrlOption
from volterrafaces.cli.terminal import counted, on_interrupt, progress_bar, say, say_json, say_table, warn

if TYPE_CHECKING:
    from collections.abc import Iterator

    from volterrafaces.schemas.trainings import TrainingView
    from volterrafaces.training.report import Report

_LONG_QUEUE_SECONDS = 20
_FIGURES = {
    "error": "First candidate wrong",
    "named": "Enrolled people named",
    "false_match_rate": "Strangers named",
}


def train(
    collection: CollectionOption = "default",
    wait: Annotated[bool, typer.Option(help="Follow the training to its end.")] = True,
    as_json: JsonOption = False,
    url: UrlOption = None,
) -> None:
    """Train a model now, and print how well it does."""
    from volterrafaces.cli.client import connect
    from volterrafaces.client.training import raise_if_unsuccessful

    with connect(url, collection) as client:
        job = client.trainings.start()
        if wait:
            job = _show_progress(client.trainings.follow(job.id))
        model = client.models.get(job.model_version) if job.model_version else None
        doubts = sum(finding.kind != "needs_photos" for finding in client.check()) if model else 0
    if as_json:
        say_json({"training": job, "model": model})
    raise_if_unsuccessful(job)
    if as_json:
        return
    if model and model.report:
        _say_report(model.version, model.report)
        if doubts:
            say(f"The gallery check doubts {counted(doubts, 'label')}: see `volterrafaces check`.")
    else:
        say("The collection has no faces to learn from." if wait else f"Queued the training {job.id}.")


def _show_progress(states: "Iterator[TrainingView]") -> "TrainingView":
    notice_at = time.monotonic() + _LONG_QUEUE_SECONDS
    with on_interrupt("The training goes on in the service."), progress_bar("Queued", 1) as update:
        for job in states:
            update(completed=job.progress, description="Training" if job.started_at else "Queued")
            if job.status == "queued" and time.monotonic() > notice_at:
                warn("Still queued: another training is ahead, or no worker is running.")
                notice_at = float("inf")
    return job


def _say_report(version: int, report: "Report") -> None:
    gallery = f"{counted(report.faces, 'face')} of {counted(report.subjects, 'subject')}"
    say(f"Model {version} is active: {report.engine}, {gallery}.")
    say(report.verdict)
    if report.advice:
        say(f"Next: {report.advice}")
    rows = [
        (title, f"{each.value:.1%}", f"{each.low:.1%} to {each.high:.1%}", f"{each.samples:,}")
        for name, title in _FIGURES.items()
        if (each := getattr(report, name))
    ]
    if rows:
        say_table([("On held-out faces", "Share", "95% interval", "Faces"), *rows])
    say(f"Threshold {report.threshold:.2f}, for {report.target_false_match_rate * 100:g}% of strangers.")
    for note in report.notes:
        say(note)
