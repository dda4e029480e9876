"""The people of one upload. Each name is bound to a subject's id once, and from then on the id is sent.

So a person who is deleted meanwhile does not come back, and one who is renamed is not split in two.
"""

from collections.abc import Collection, Sequence
from contextlib import suppress
from threading import Lock
from typing import Any

from volterrafaces.client import Client
from volterrafaces.errors import ConflictError, ProductError
from volterrafaces.schemas.faces import Enrollment, Rejection

# Listing this many subjects costs about what looking one up does.
_LISTED_PER_LOOKUP = 100


class People:
    """Threads may share it. The names that exist already are bound at once, the others at first use."""

    def __init__(self, client: Client, names: Collection[str], subject_count: int) -> None:
        self._client = client
        self._first_use = {name: Lock() for name in names}
        if len(names) * _LISTED_PER_LOOKUP < subject_count:
            self._ids = {each.name: each.id for name in names for each in client.subjects.where(name=name)}
        else:
            self._ids = {each.name: each.id for each in client.subjects}

    def enroll(self, name: str, images: Sequence[bytes], **options: Any) -> Enrollment:
        """As `Faces.add`, but refused images are in `rejected` also when that is all of them."""
        try:
            return self._add(name, images, **options)
        except ProductError as error:
            if error.code == "subject_not_found":
                detail = f"{name!r} was deleted, or merged into someone else, during this upload."
                places = map(str, range(len(images)))
                refusals = [Rejection(filename=place, code=error.code, detail=detail) for place in places]
                return Enrollment(faces=[], rejected=refusals)
            if "rejected" not in error.extra:
                raise
            return Enrollment(faces=[], rejected=error.extra["rejected"])

    def create(self, name: str) -> None:
        """Make a subject with no faces, unless the name has had one."""
        if name not in self._ids:
            with suppress(ConflictError):
                self._ids[name] = self._client.subjects.create(name).id

    def _add(self, name: str, images: Sequence[bytes], **options: Any) -> Enrollment:
        with self._first_use[name]:
            if name not in self._ids:
                # The first accepted face makes the subject, so a folder with no face in it leaves nobody.
                reply = self._client.faces.add(images, subject=name, **options)
                self._ids[name] = reply.faces[0].subject_id
                return reply
        return self._client.faces.add(images, subject_id=self._ids[name], **options)
