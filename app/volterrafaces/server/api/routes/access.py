"""Keys and the audit log."""

from typing import Annotated

from fastapi import Query, Request

from volterrafaces.schemas.access import AuditView, Caller, KeyCreate, KeyView, NewKey
from volterrafaces.schemas.paging import Page, Window
from volterrafaces.server.api.guard import caller, context, guarded_router, needs
from volterrafaces.server.services.access import audit, keys

router = guarded_router("/v1", "Access")


@router.get("/me", openapi_extra=needs("identify"))
async def describe_own_key(request: Request) -> Caller:
    """The role and the collection of the key that asks."""
    return caller(request)


@router.post("/keys", status_code=201, openapi_extra=needs("admin"))
def create_key(request: Request, body: KeyCreate) -> NewKey:
    """Only a hash is stored, so the reply is the one chance to copy the key."""
    return keys.create_key(context(request), body)


@router.get("/keys", openapi_extra=needs("admin"))
def list_keys(request: Request, window: Annotated[Window, Query()]) -> Page[KeyView]:
    """The keys made through the API, newest first. The configured admin key is not among them."""
    return keys.list_keys(context(request), window)


@router.delete("/keys/{key_id}", status_code=204, openapi_extra=needs("admin"))
def revoke_key(request: Request, key_id: str) -> None:
    """The key stops working on every replica at once."""
    keys.revoke_key(context(request), key_id)


@router.get("/audit", openapi_extra=needs("admin"))
def list_audit_entries(request: Request, window: Annotated[Window, Query()]) -> Page[AuditView]:
    """Who changed what, by id only, newest first."""
    return audit.list_entries(context(request), window)
