"""`volterrafaces watch`."""

import json
import signal
from contextlib import ExitStack, closing
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from volterrafaces.cli.options import CollectionOption, UrlOption
from volterrafaces.cli.terminal import Exit, say, warn

if TYPE_CHECKING:
    from volterrafaces.schemas.visits import FrameRead, VisitView
    from volterrafaces.video.recording import Recording
    from volterrafaces.video.sources import Frame


def watch(
    source: Annotated[
        str,
        typer.Argument(
            envvar="VOLTERRA_WATCH_SOURCE",
            metavar="SOURCE",
            help="A video file, an animated GIF, a camera's number or an rtsp:// address.",
        ),
    ],
    collection: CollectionOption = "default",
    events: Annotated[bool, typer.Option("--events", help="Also print each decision as it is made.")] = False,
    annotate: Annotated[
        Path | None, typer.Option(metavar="FILE", dir_okay=False, help="Write a video with the names.")
    ] = None,
    min_face: Annotated[
        int | None, typer.Option(min=16, max=10_000, help="The smallest face to look for, in pixels.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print each line as JSON.")] = False,
    url: UrlOption = None,
) -> None:
    """Name the people in a video: one line as each visit ends.

    It is read here, and its frames are sent to the service. A camera or a stream is watched until Ctrl-C.
    """
    from volterrafaces.cli.client import connect
    from volterrafaces.video.recording import Recording
    from volterrafaces.video.sources import Source

    # A service manager's stop ends the open visits and completes the video, as Ctrl-C does.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with connect(url, collection) as client, ExitStack() as stack:
        frames, count = Source(source, warn), 0
        recording = annotate and stack.enter_context(closing(Recording(annotate, frames.fps)))
        tell = partial(_tell, as_json, frames.is_live)
        if frames.is_live:
            warn(f"Watching {frames.name}. Ctrl-C stops.")
        visits = client.watch(
            frames,
            min_face=min_face,
            on_decision=partial(tell, "decided") if events else None,
            on_frame=partial(_draw, recording) if recording else None,
        )
        try:
            for visit in stack.enter_context(closing(visits)):
                tell("ended", visit)
                count += 1
        except KeyboardInterrupt:
            raise typer.Exit(Exit.INTERRUPTED) from None
    if not count:
        warn("No face was seen.")


def _tell(as_json: bool, is_live: bool, event: str, visit: "VisitView") -> None:
    now = datetime.now(UTC).astimezone()
    if as_json:
        stamp = {"at": now.isoformat(timespec="seconds")} if is_live else {}
        say(json.dumps({"event": event, **visit.model_dump(mode="json"), **stamp}))
        return
    when = f"{now:%Y-%m-%d %H:%M:%S}" if is_live else f"{visit.start:7.1f} s"
    length = f"for {visit.end - visit.start:.1f} s" if event == "ended" else "decided"
    say(f"{when}  {length:<11}  {visit.decision:<9}  {visit.subject or '-'}")


def _draw(recording: "Recording", frame: "Frame", answer: "FrameRead") -> None:
    labels = [(it.box, it.display_name or it.subject or "?", it.decision == "match") for it in answer.tracks]
    recording.add(frame, labels)
