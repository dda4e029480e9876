"""Keys and the audit log."""

from typing import Annotated

from fastapi import Query, Request

from volterrafaces.networks.files import missing_files, pull_command
from volterrafaces.schemas.access import AuditView, KeyCreate, KeyView, Me, NetworksView, NewKey
from volterrafaces.schemas.paging import Page, Window
from volterrafaces.server.api.guard import caller, context, guarded_router, needs
from volterrafaces.server.services.access import audit, keys

router = guarded_router("/v1", "Access")


@router.get("/me", openapi_extra=needs("identify"))
async def describe_own_key(request: Request) -> Me:
    """The role and the collection of the key that asks, and whether the service has its networks."""
    folder = context(request).settings.models_path
    networks = NetworksView(missing=missing_files(folder), folder=str(folder), command=pull_command(folder))
    who = caller(request)
    return Me(key_id=who.key_id, role=who.role, collection=who.collection, networks=networks)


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
    """Which key changed what, newest first. People appear by id only."""
    return audit.list_entries(context(request), window)
