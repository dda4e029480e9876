"""API keys."""

from volterrafaces.client.listing import Listing
from volterrafaces.schemas.access import KeyView, NewKey, Role


class Keys(Listing[KeyView]):
    def create(self, role: Role, *, collection: str | None = None, label: str | None = None) -> NewKey:
        """Without `collection`, the key works on all. Its `key` is never shown again."""
        body = {"role": role, "collection": collection, "label": label}
        return self._connection.call(NewKey, "POST", self._path, json=body)

    def revoke(self, id: str) -> None:
        self._connection.delete(self._at(id))
