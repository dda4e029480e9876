"""Subjects, which this protocol knows by name alone."""

from fastapi import Request
from pydantic import BaseModel

from volterrafaces.schemas.fields import Name
from volterrafaces.server.api.guard import context, needs
from volterrafaces.server.compreface.inputs import refuse_cut_name
from volterrafaces.server.compreface.results import Json
from volterrafaces.server.compreface.routing import Routes, collection_of
from volterrafaces.server.services.catalog import named_subjects

router = Routes("/recognition/subjects")


class Named(BaseModel):
    subject: Name


@router.serve("GET", "", "write")
def list_subjects(request: Request) -> Json:
    return {"subjects": named_subjects.list_names(context(request), collection_of(request))}


@router.serve("POST", "", "write", 201)
def add_subject(request: Request, body: Named) -> Json:
    named_subjects.create(context(request), collection_of(request), body.subject)
    return {"subject": body.subject}


# Not with a trailing slash: that is what the SDK makes of the name `#1`, and it goes to the next route.
@router.delete("", openapi_extra=needs("write"))
def delete_all_subjects(request: Request) -> Json:
    return {"deleted": named_subjects.delete_everyone(context(request), collection_of(request))}


@router.delete("/{name:path}", openapi_extra=needs("write"))
def delete_subject(request: Request, name: str) -> Json:
    refuse_cut_name(request)
    return {"subject": named_subjects.delete_one(context(request), collection_of(request), name).name}


@router.put("/{name:path}", openapi_extra=needs("write"))
def rename_subject(request: Request, name: str, body: Named) -> Json:
    refuse_cut_name(request)
    return {"updated": named_subjects.rename(context(request), collection_of(request), name, body.subject)}
