"""The folder rules, for clients that upload a folder file by file."""

from volterrafaces.datasets import folders
from volterrafaces.schemas.layouts import LayoutRequest, LayoutView, PathView, ReadingView
from volterrafaces.server.api.guard import Bound, collection_router, needs

router = collection_router("Archives")

_MAX_BODY_BYTES = 16 << 20


@router.post("/faces/layout", openapi_extra=needs("write", _MAX_BODY_BYTES))
def read_layout(collection: Bound, body: LayoutRequest) -> LayoutView:
    """Whose picture each path is, by the rules of bulk enrollment. Nothing is stored."""
    layout = folders.read_layout(body.paths, body.person_level, body.names_from_files)
    return LayoutView(question=layout.question, readings=[_view(reading) for reading in layout.readings])


def _view(reading: folders.Reading) -> ReadingView:
    files = [
        PathView(
            path=entry.path,
            person=entry.person,
            code=entry.skipped,
            detail=entry.skipped and folders.WHY_SKIPPED[entry.skipped],
        )
        for entry in reading.entries
    ]
    return ReadingView(
        person_level=reading.level, names_from_files=reading.level is None, people=reading.people, files=files
    )
