"""Keys and the audit log."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal, get_args

from pydantic import BaseModel, ConfigDict, Field

from volterrafaces.errors import ForbiddenError
from volterrafaces.schemas.fields import CollectionName, Input, Name

# Each role may do what the ones before it may.
# With a collection's id in it, a request is refused by any other collection that has taken the name.
COLLECTION_ID_HEADER = "X-Collection-ID"

Role = Literal["identify", "write", "admin"]
_RANKS = {role: rank for rank, role in enumerate(get_args(Role))}


class KeyCreate(Input):
    role: Role
    collection: CollectionName | None = Field(
        default=None, description="The only collection the key may use."
    )
    label: Name | None = Field(default=None, description="What the key is for.")


class KeyView(BaseModel):
    id: str
    role: Role
    collection: str | None
    label: str | None
    created_at: datetime


class NewKey(KeyView):
    key: str = Field(description="Shown only now.")


@dataclass(frozen=True)
class Caller:
    key_id: str
    role: Role
    collection: str | None

    def require(self, role: Role) -> None:
        if _RANKS[self.role] < _RANKS[role]:
            raise ForbiddenError("forbidden", f"This needs a key with the role {role!r}, not {self.role!r}.")

    def require_collection(self, name: str | None) -> None:
        """`None` stands for the service as a whole."""
        if self.collection is not None and self.collection != name:
            raise ForbiddenError("forbidden", f"This key may use only the collection {self.collection!r}.")


class NetworksView(BaseModel):
    """Whether the process that answered has YuNet and SFace."""

    missing: list[str] = Field(description="The files that are absent or damaged.")
    folder: str
    command: str = Field(description="Fetches them, when run where the service runs. No restart is needed.")


class Me(BaseModel):
    key_id: str
    role: Role
    collection: str | None
    networks: NetworksView


class AuditView(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    at: datetime
    key_id: str = Field(description="A key's id, `admin` for the configured key, or `service`.")
    key_label: str | None = Field(description="The key's label, also after the key is revoked.")
    action: str = Field(examples=["face.create"])
    collection_id: str | None
    collection: str | None = Field(description="Its name, until it is deleted.")
    target_id: str
    target_label: str | None = Field(description="The label of a key, or the number of a model version.")
    subject_id: str | None = Field(description="The subject, or the face's subject, until they are deleted.")
