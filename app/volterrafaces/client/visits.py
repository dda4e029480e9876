"""A collection's visits: in a burst of frames, and in its log."""

from collections.abc import Iterable
from datetime import datetime
from typing import TYPE_CHECKING

from volterrafaces.client.connection import given
from volterrafaces.client.images import frame_of
from volterrafaces.client.listing import Listing
from volterrafaces.schemas import visits
from volterrafaces.schemas.visits import KeptVisit, VisitView

if TYPE_CHECKING:
    from volterrafaces.imaging.decode import ImageInput


class Visits(Listing[KeptVisit]):
    def where(self, *, subject_id: str | None = None, since: datetime | None = None) -> Listing[KeptVisit]:
        return self._where(subject_id=subject_id, since=since and since.astimezone().isoformat())

    def among(
        self,
        frames: Iterable["ImageInput"],
        *,
        fps: float | None = None,
        min_face: int | None = None,
        false_match_rate: float | None = None,
    ) -> list[VisitView]:
        """The visits in a burst of frames, in one request."""
        files = [("file", (str(number), frame_of(frame))) for number, frame in enumerate(frames)]
        params = given(fps=fps, min_face=min_face, false_match_rate=false_match_rate)
        return self._connection.call(visits.Visits, "POST", self._path, files=files, params=params).visits

    def erase(self) -> None:
        """Erase the log, and its faces that are still unsorted."""
        self._connection.delete(self._path)
