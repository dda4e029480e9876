"""Enrolling many pictures through the API, from wherever they come."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from multiprocessing.pool import ThreadPool
from typing import Any

import typer

from volterrafaces.cli.client import Service, collection_path
from volterrafaces.cli.failures import DeniedError, RefusedError
from volterrafaces.cli.terminal import Exit, counted, on_interrupt, progress_bar, say, say_json, warn
from volterrafaces.errors import InvalidError, TooLargeError
from volterrafaces.schemas.fields import subject_name
from volterrafaces.schemas.file_results import FileResult, accepted, rejected, tally

_BATCH = 8
# The summary names this many subjects, so that a misread layout shows.
_NAMED = 8
_HINTS = {
    "multiple_faces": "To enroll one face of a photo of several, add --pick largest or --pick central.",
    "framing_mismatch": "If the images are all face crops, of any size, add --framing crops.",
}


@dataclass(frozen=True)
class Picture:
    """`label` names it in messages. `read` runs when the bytes are needed, in any thread, and maybe twice."""

    person: str
    label: str
    read: Callable[[], bytes]


def prepare_collection(service: Service, name: str, framing: str | None) -> str | None:
    """Create the collection if it is missing, and return its framing."""
    path = collection_path(name)
    try:
        state = service.call("GET", path)
    except RefusedError as error:
        if error.code != "collection_not_found":
            raise
        try:
            state = service.call("POST", "/v1/collections", json={"name": name, "framing": framing})
        except DeniedError:
            raise DeniedError("forbidden", f"{error.detail} Only an admin key can create it.") from None
        warn(f"Created the collection {name!r}.")
    # Crops that the first image settled are held to a size, which asking for them lifts.
    if framing and (state["framing"] != framing or framing == "crops"):
        try:
            state = service.call("PATCH", path, json={"framing": framing})
        except DeniedError:
            if state["framing"] != framing:
                raise
    return state["framing"]


def enroll_pictures(
    service: Service,
    collection: str,
    pictures: Sequence[Picture],
    *,
    pick: str | None = None,
    framing: str | None = None,
    jobs: int = 4,
) -> list[FileResult]:
    """A result for each picture, in order."""
    send = partial(_send, service, f"{collection_path(collection)}/faces", pictures, pick)
    results: dict[int, FileResult] = {}
    with (
        on_interrupt("What is enrolled stays. Run the same command to add the rest."),
        progress_bar("Enrolling", len(pictures)) as update,
        # Unlike an executor's, its threads do not hold up the exit after Ctrl-C.
        ThreadPool(jobs) as pool,
    ):
        if prepare_collection(service, collection, framing) is None:
            from volterrafaces.evaluation.framing import typical_images

            for position in typical_images([picture.read for picture in pictures]):
                results |= send([position])
                if results[position].face_id:
                    break
        rest = [position for position in range(len(pictures)) if position not in results]
        for outcomes in pool.imap_unordered(send, _batches(pictures, rest)):
            results |= outcomes
            update(completed=len(results))
    return [results[position] for position in range(len(pictures))]


def _batches(pictures: Sequence[Picture], positions: list[int]) -> Iterator[list[int]]:
    for _, group in groupby(positions, lambda position: pictures[position].person):
        theirs = list(group)
        yield from (theirs[start : start + _BATCH] for start in range(0, len(theirs), _BATCH))


def _send(
    service: Service, path: str, pictures: Sequence[Picture], pick: str | None, batch: list[int]
) -> dict[int, FileResult]:
    """One request, for pictures of one person. A file is sent under its position, as labels may repeat."""
    try:
        person = subject_name(pictures[batch[0]].person)
    except InvalidError as error:
        return {each: rejected(pictures[each].label, None, error.code, error.detail) for each in batch}
    results, files = {}, {}
    for position in batch:
        label = pictures[position].label
        try:
            files[position] = pictures[position].read()
        except OSError as error:
            results[position] = rejected(label, person, "unreadable_file", f"{error.strerror or error}.")
        except TooLargeError as error:
            results[position] = rejected(label, person, error.code, error.detail)
    if files:
        reply = _post(service, path, {"subject": person} | ({"pick": pick} if pick else {}), files)
        for each in reply["rejected"]:
            position = int(each["filename"])
            label = pictures[position].label
            results[position] = rejected(label, person, each["code"], each["detail"], each["boxes"])
        taken = zip([position for position in files if position not in results], reply["faces"], strict=True)
        results |= {position: accepted(pictures[position].label, face) for position, face in taken}
    return results


def _post(service: Service, path: str, fields: dict[str, str], files: dict[int, bytes]) -> Any:
    parts = [("file", (str(position), data)) for position, data in files.items()]
    try:
        return service.call("POST", path, data=fields, files=parts)
    except RefusedError as error:
        if "rejected" not in error.extra:
            raise
        return {"faces": [], "rejected": error.extra["rejected"]}


def summarise(results: Sequence[FileResult], as_json: bool = False) -> None:
    """Print each refusal and the totals. A refusal ends the command with its exit code."""
    totals = tally(list(results))
    if as_json:
        say_json(totals.model_dump(mode="json"))
    else:
        _explain_refusals(results)
        people = sorted({result.subject or "" for result in results if result.status == "enrolled"})
        names = f" ({', '.join(people)})" if 0 < len(people) <= _NAMED else ""
        say(
            f"Enrolled {counted(totals.enrolled, 'face')} of {counted(len(people), 'subject')}{names}. "
            f"Already there: {totals.duplicate:,}. Refused: {totals.refused:,}. Skipped: {totals.skipped:,}."
        )
    if totals.refused:
        raise typer.Exit(Exit.FILES_REFUSED)


def _explain_refusals(results: Sequence[FileResult]) -> None:
    refusals = [result for result in results if result.status == "refused"]
    for result in refusals:
        warn(f"Refused {result.filename}: {result.detail}")
    codes = [result.code for result in refusals]
    for code, hint in _HINTS.items():
        if code in codes:
            warn(hint)
    if codes.count("no_face") > len(results) / 4:
        warn("If the images are tight face crops, enroll them into a new collection with --framing crops.")
