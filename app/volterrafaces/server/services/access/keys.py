"""API keys: who may do what."""

import hashlib
import hmac
import secrets
from dataclasses import dataclass

from sqlalchemy import bindparam, delete, select

from volterrafaces.errors import NotFoundError
from volterrafaces.schemas.access import Caller, KeyCreate, KeyView, NewKey
from volterrafaces.schemas.paging import Page, Window
from volterrafaces.server.db.columns import AnyRow, AnySelect
from volterrafaces.server.db.lookup import collection_named, find_collection, invalid_key, is_id
from volterrafaces.server.db.paging import paged
from volterrafaces.server.db.tables import ApiKey, Collection
from volterrafaces.server.services.access import audit
from volterrafaces.server.services.context import Context


@dataclass(frozen=True)
class Credentials(Caller):
    label: str | None = None
    key_pk: int | None = None
    collection_pk: int | None = None


_ADMIN = Credentials("admin", "admin", None)
_KEYS: AnySelect = select(ApiKey.id, ApiKey.role, Collection.name).outerjoin_from(ApiKey, Collection)
_BY_HASH = _KEYS.add_columns(ApiKey.label, ApiKey.pk, ApiKey.collection_pk).where(
    ApiKey.sha256 == bindparam("sha256")
)


def _hash(key: bytes) -> str:
    """Keys are long and random, so a fast hash is as safe as a slow one."""
    return hashlib.sha256(key).hexdigest()


def configured_admin(key: bytes, admin_key: bytes) -> Credentials | None:
    return _ADMIN if hmac.compare_digest(key, admin_key) else None


def authenticate(ctx: Context, key: bytes) -> Credentials:
    """Asks the database each time, so that a revocation holds on every replica at once."""
    row = ctx.db.look_up(_BY_HASH, sha256=_hash(key))
    if row is None:
        raise invalid_key()
    return Credentials(*row)


def create_key(ctx: Context, request: KeyCreate) -> NewKey:
    secret = f"vf_{secrets.token_hex(24)}"
    ref = collection_named(ctx.db, request.collection) if request.collection else None
    with ctx.db.write() as session:
        collection = find_collection(session, ref, lock=True) if ref else None
        row = ApiKey(
            sha256=_hash(secret.encode()),
            role=request.role,
            label=request.label,
            collection_pk=collection.pk if collection else None,
        )
        session.add(row)
        session.flush()
        audit.record(session, "key.create", collection, row.id, row.label)
        return NewKey(id=row.id, created_at=row.created_at, key=secret, **request.model_dump())


def _view(row: AnyRow) -> KeyView:
    return KeyView(**dict(zip(KeyView.model_fields, row, strict=False)))


def list_keys(ctx: Context, window: Window) -> Page[KeyView]:
    with ctx.db.read() as session:
        return paged(
            session, _KEYS.add_columns(ApiKey.label, ApiKey.created_at), ApiKey.pk, window, _view, True
        )


def revoke_key(ctx: Context, id: str) -> None:
    with ctx.db.write() as session:
        revoked = delete(ApiKey).where(ApiKey.id == id.lower()).returning(ApiKey.label)
        if not is_id(id) or (row := session.execute(revoked).first()) is None:
            raise NotFoundError("key_not_found", f"There is no key with the id {id!r}.")
        audit.record(session, "key.revoke", None, id.lower(), row.label)
