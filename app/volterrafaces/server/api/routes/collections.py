"""Collections."""

from typing import Annotated

from fastapi import Query, Request, Response

from volterrafaces.schemas.collections import CollectionCreate, CollectionUpdate, CollectionView
from volterrafaces.schemas.paging import Page, Window
from volterrafaces.server.api.guard import Bound, caller, context, guarded_router, location, needs
from volterrafaces.server.services.catalog import collections

router = guarded_router("/v1/collections", "Collections")


@router.post("", status_code=201, openapi_extra=needs("admin"))
def create_collection(request: Request, response: Response, body: CollectionCreate) -> CollectionView:
    """A gallery with its own engine, model and threshold."""
    response.headers["Location"] = location(request, f"/v1/collections/{body.name}")
    return collections.create_collection(context(request), body)


@router.get("", openapi_extra=needs("write"))
def list_collections(request: Request, window: Annotated[Window, Query()]) -> Page[CollectionView]:
    """A key that is bound to a collection sees only that one."""
    return collections.list_collections(context(request), window, caller(request).collection)


@router.get("/{collection}", openapi_extra=needs("write"))
def get_collection(request: Request, collection: Bound) -> CollectionView:
    """Its settings, its counts and the state of its training."""
    return collections.get_collection(context(request), collection)


@router.patch("/{collection}", openapi_extra=needs("admin"))
def update_collection(request: Request, collection: Bound, body: CollectionUpdate) -> CollectionView:
    """A new engine or new options queue a training. The old model answers until it is done."""
    return collections.update_collection(context(request), collection, body)


@router.delete("/{collection}", status_code=204, openapi_extra=needs("admin"))
def delete_collection(request: Request, collection: Bound) -> None:
    """Erases its subjects, faces and models, and revokes the keys that are bound to it."""
    collections.delete_collection(context(request), collection)
