"""`volterrafaces train`."""

import time
from typing import TYPE_CHECKING, Annotated, Any

import typer

from volterrafaces.cli.options import CollectionOption, JsonOption, UrlOption
from volterrafaces.cli.terminal import counted, on_interrupt, progress_bar, say, say_json, say_table, warn
from volterrafaces.errors import ProductError

if TYPE_CHECKING:
    from volterrafaces.cli.client import Service

_POLL_SECONDS = 0.25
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
    from volterrafaces.cli.client import collection_path, connect

    path, model = collection_path(collection), None
    with connect(url) as service:
        job = service.call("POST", f"{path}/trainings")
        if wait:
            job = _follow(service, f"{path}/trainings/{job['id']}")
        if job["model_version"]:
            model = service.call("GET", f"{path}/models/{job['model_version']}")
    if as_json:
        say_json({"training": job, "model": model})
    if job["status"] in ("failed", "cancelled"):
        cause = f"failed: {job['error']}" if job["status"] == "failed" else "was cancelled."
        raise ProductError(f"training_{job['status']}", f"The training {cause}")
    if as_json:
        return
    if model:
        _say_report(model["version"], model["report"])
    else:
        say("The collection has no faces to learn from." if wait else f"Queued the training {job['id']}.")


def _follow(service: "Service", path: str) -> Any:
    notice_at = time.monotonic() + _LONG_QUEUE_SECONDS
    with on_interrupt("The training goes on in the service."), progress_bar("Queued", 1) as update:
        while (job := service.call("GET", path))["status"] in ("queued", "running"):
            update(completed=job["progress"], description="Training" if job["started_at"] else "Queued")
            if job["status"] == "queued" and time.monotonic() > notice_at:
                warn("Still queued: another training is ahead, or no worker is running.")
                notice_at = float("inf")
            time.sleep(_POLL_SECONDS)
    return job


def _say_report(version: int, report: dict[str, Any]) -> None:
    gallery = f"{counted(report['faces'], 'face')} of {counted(report['subjects'], 'subject')}"
    say(f"Model {version} is active: {report['engine']}, {gallery}.")
    rows = [
        (title, f"{each['value']:.1%}", f"{each['low']:.1%} to {each['high']:.1%}", f"{each['samples']:,}")
        for name, title in _FIGURES.items()
        if (each := report[name])
    ]
    if rows:
        say_table([("On held-out faces", "Share", "95% interval", "Faces"), *rows])
    say(
        f"Threshold {report['threshold']:.2f}, for {report['target_false_match_rate'] * 100:g}% of strangers."
    )
    for note in report["notes"]:
        say(note)
    if report["advice"]:
        say(f"Advice: {report['advice']}")
