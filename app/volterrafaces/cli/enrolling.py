"""Enrolling many pictures through the API, from wherever they come."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from multiprocessing.pool import ThreadPool

from volterrafaces.cli.failures import DeniedError
from volterrafaces.cli.people import People
from volterrafaces.cli.terminal import on_interrupt, progress_bar, warn
from volterrafaces.client import Client
from volterrafaces.detection.choice import Pick, Search
from volterrafaces.errors import ForbiddenError, InvalidError, NotFoundError, TooLargeError
from volterrafaces.imaging.types import Box, Framing
from volterrafaces.schemas.access import COLLECTION_ID_HEADER
from volterrafaces.schemas.collections import CollectionView
from volterrafaces.schemas.fields import subject_name
from volterrafaces.schemas.file_results import FileResult, accepted, rejected

# Each request costs a transaction. This many of the largest files still fit in one.
_BATCH = 15


@dataclass(frozen=True)
class Picture:
    """`label` names it in messages. `read` runs when the bytes are needed, in any thread."""

    person: str
    label: str
    read: Callable[[], bytes]
    reference: str | None = None


def prepare_collection(client: Client, framing: Framing | None) -> CollectionView:
    """Create the collection if it is missing, and give it the framing if one is asked for.

    The client's later requests go to this very collection, and never to a new one of its name.
    """
    state = _framed_collection(client, framing)
    client.connection.http.headers[COLLECTION_ID_HEADER] = state.id
    return state


def _framed_collection(client: Client, framing: Framing | None) -> CollectionView:
    name = client.collection
    try:
        state = client.collections.get(name)
    except NotFoundError as error:
        try:
            state = client.collections.create(name, framing=framing or "photos")
        except ForbiddenError:
            raise DeniedError("forbidden", f"{error.detail} Only an admin key can create it.") from None
        warn(f"Created the collection {name!r}.")
        return state
    # Crops that an earlier release inferred are held to a size, which asking for them lifts.
    if framing and (state.framing != framing or framing == "crops"):
        try:
            return client.collections.update(name, framing=framing)
        except ForbiddenError:
            if state.framing != framing:
                raise
    return state


def enroll_pictures(
    client: Client,
    pictures: Sequence[Picture],
    *,
    people: Iterable[str] = (),
    pick: Pick | None = None,
    box: Box | None = None,
    framing: Framing | None = None,
    jobs: int = 4,
) -> list[FileResult]:
    """A result for each picture, in order. `people` become subjects even with no face, or are refused."""
    results: dict[int, FileResult] = {}
    positions = defaultdict[str, list[int]](list)
    for position, picture in enumerate(pictures):
        try:
            positions[subject_name(picture.person)].append(position)
        except InvalidError as error:
            results[position] = rejected(picture.label, None, error.code, error.detail)
    others, misnamed = _tidy_names(people)
    with (
        on_interrupt("What is enrolled stays. Run the same command to add the rest."),
        progress_bar("Enrolling", len(pictures)) as update,
        # Unlike an executor's, its threads do not hold up the exit after Ctrl-C.
        ThreadPool(jobs) as pool,
    ):
        state = prepare_collection(client, framing)
        subjects = People(client, {*positions, *others}, state.subject_count)
        # A small upload is cut finer, so that it too keeps every job busy.
        size = max(1, min(_BATCH, len(pictures) // (2 * jobs)))
        send = partial(_send, subjects, pictures, Search(pick=pick, box=box))
        for outcomes in pool.imap_unordered(send, _batches(positions, size)):
            results |= outcomes
            update(completed=len(results))
        for name in others:
            subjects.create(name)
    return [results[position] for position in range(len(pictures))] + misnamed


def _tidy_names(names: Iterable[str]) -> tuple[list[str], list[FileResult]]:
    tidy, refusals = [], []
    for name in names:
        try:
            tidy.append(subject_name(name))
        except InvalidError as error:
            refusals.append(rejected(f"the subject {name!r}", None, error.code, error.detail))
    return tidy, refusals


def _batches(positions: dict[str, list[int]], size: int) -> list[tuple[str, list[int]]]:
    """Everyone's first batch comes before anyone's second, which would have to wait for it."""
    starts = [(start, name) for name, theirs in positions.items() for start in range(0, len(theirs), size)]
    starts.sort(key=lambda each: each[0] > 0)
    return [(name, positions[name][start : start + size]) for start, name in starts]


def _send(
    people: People, pictures: Sequence[Picture], which: Search, batch: tuple[str, list[int]]
) -> dict[int, FileResult]:
    """One request, for pictures of one person."""
    person, positions = batch
    results, files = {}, {}
    for position in positions:
        label = pictures[position].label
        try:
            files[position] = pictures[position].read()
        except OSError as error:
            results[position] = rejected(label, person, "unreadable_file", f"{error.strerror or error}.")
        except TooLargeError as error:
            results[position] = rejected(label, person, error.code, error.detail)
    if files:
        sent = list(files)
        references = [reference for position in sent if (reference := pictures[position].reference)]
        reply = people.enroll(
            person, list(files.values()), pick=which.pick, box=which.box, reference=references
        )
        for each in reply.rejected:
            position = sent[int(each.filename)]
            label = pictures[position].label
            results[position] = rejected(label, person, each.code, each.detail, each.boxes)
        taken = zip([position for position in sent if position not in results], reply.faces, strict=True)
        results |= {position: accepted(pictures[position].label, vars(face)) for position, face in taken}
    return results
