"""What a route takes as an upload: its files, and one model of options for the query and the form alike.

A route declares it once, as in `_PROBE = ImageUpload(IdentifyOptions)`. That object reads the request, and
gives the route's `openapi_extra`.
"""

import errno
import shutil
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import IO, Any, Generic, TypeVar, get_origin

from fastapi import Request
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from pydantic import ValidationError
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core.core_schema import JsonSchema, NullableSchema
from starlette.datastructures import FormData, UploadFile

from volterrafaces.errors import InvalidError
from volterrafaces.schemas.access import Role
from volterrafaces.schemas.fields import Input
from volterrafaces.server.api import bodies
from volterrafaces.server.api.guard import needs
from volterrafaces.server.api.parameters import refuse_unknown, single_values

Options = TypeVar("Options", bound=Input)


class _AsText(GenerateJsonSchema):
    """Options as a query or a form holds them."""

    def nullable_schema(self, schema: NullableSchema) -> JsonSchemaValue:
        """There is no null. An option is left out instead."""
        return self.generate_inner(schema["schema"])

    def json_schema(self, schema: JsonSchema) -> JsonSchemaValue:
        """Swagger UI takes a field with a media type for a file."""
        return {"type": "string"}


class _Upload(Generic[Options]):
    files: tuple[str, ...] = ("file",)
    file_schema: dict[str, Any] = bodies.BINARY
    # The media types under which the one file may be the whole body.
    raw_types: tuple[str, ...] = ()

    def __init__(self, options: type[Options], max_bytes: int = bodies.ONE_IMAGE) -> None:
        self._model = options
        self._max_bytes = max_bytes
        fields = options.model_fields.items()
        self._repeatable = {name for name, field in fields if get_origin(field.annotation) is list}

    def needs(self, role: Role) -> dict[str, Any]:
        """Each option is shown in one place, so that /docs does not send it twice."""
        options = {
            name: {key: value for key, value in schema.items() if value is not None and key != "title"}
            for name, schema in self._model.model_json_schema(schema_generator=_AsText)["properties"].items()
        }
        in_query, in_form = (options, {}) if self.raw_types else ({}, options)
        # Swagger UI fills a form's field with the word "string", unless it has an example.
        fields = {
            name: {"examples": [schema.get("default", "")]} | schema for name, schema in in_form.items()
        }
        fields |= dict.fromkeys(self.files, self.file_schema)
        content: dict[str, Any] = {
            "multipart/form-data": {"type": "object", "required": self.files, "properties": fields}
        }
        content |= dict.fromkeys(self.raw_types, bodies.BINARY)
        return needs(
            role,
            self._max_bytes,
            parameters=[
                {"name": name, "in": "query", "description": schema.pop("description", ""), "schema": schema}
                for name, schema in in_query.items()
            ],
            requestBody={"required": True, "content": {kind: {"schema": s} for kind, s in content.items()}},
            **{"x-options": list(options)},
        )

    def _options(self, request: Request, form: FormData | None = None) -> Options:
        """A blank value is one that was left out, as HTML forms and /docs send it."""
        given: list[tuple[str, Any]] = list(request.query_params.multi_items())
        if form is not None:
            code = "invalid_request" if all(name in form for name in self.files) else "file_required"
            refuse_unknown(form, [*self.files, *self._model.model_fields], code)
            given += [(name, value) for name, value in form.multi_items() if name not in self.files]
        for name, value in given:
            if not isinstance(value, str):
                raise InvalidError("invalid_request", f"`{name}` must be a text field, not a file.")
        values = single_values(pair for pair in given if pair[1] and pair[0] not in self._repeatable)
        for name, value in given:
            if value and name in self._repeatable:
                values.setdefault(name, []).append(value)
        try:
            return self._model.model_validate(values)
        except ValidationError as error:
            raise RequestValidationError(error.errors()) from None


class ImageUpload(_Upload[Options]):
    """The multipart part `file`, or else the whole body, whatever type it claims."""

    raw_types = ("application/octet-stream",)

    async def read(self, request: Request) -> tuple[bytes, Options]:
        if not bodies.is_multipart(request):
            return await request.body(), self._options(request)
        async with bodies.read_form(request) as form:
            options = self._options(request, form)
            return await bodies.one_file(form, "file"), options


class PairUpload(_Upload[Options]):
    files = ("source", "target")

    async def read(self, request: Request) -> tuple[bytes, bytes, Options]:
        async with bodies.read_form(request) as form:
            options = self._options(request, form)
            return await bodies.one_file(form, "source"), await bodies.one_file(form, "target"), options


class FilesUpload(_Upload[Options]):
    """One or more parts named `file`, in order."""

    def __init__(self, options: type[Options], max_bytes: int, max_files: int = bodies.MAX_FILES) -> None:
        super().__init__(options, max_bytes)
        self._max_files = max_files
        self.file_schema = {"type": "array", "items": bodies.BINARY, "minItems": 1, "maxItems": max_files}

    @asynccontextmanager
    async def open(
        self, request: Request, spill: bool = False
    ) -> AsyncIterator[tuple[list[UploadFile], Options]]:
        async with bodies.read_form(request, spill, self._max_files) as form:
            options = self._options(request, form)
            yield bodies.files_of(form, "file"), options


class ArchiveUpload(_Upload[Options]):
    """The multipart part `file`, or else the whole body.

    A ZIP is read from its end, so it waits in a nameless file, which no crash can leave behind.
    """

    raw_types = ("application/zip", "application/octet-stream")

    @asynccontextmanager
    async def open(self, request: Request) -> AsyncIterator[tuple[IO[bytes], Options]]:
        # A bad query is refused before gigabytes are sent.
        options = self._options(request)
        with bodies.temporary_room():
            if int(request.headers.get("content-length", 0)) > shutil.disk_usage(tempfile.gettempdir()).free:
                raise OSError(errno.ENOSPC)
        if bodies.is_multipart(request):
            async with bodies.read_form(request, spill=True) as form:
                options = self._options(request, form)
                yield bodies.only_file(form, "file").file, options
        else:
            with await _saved_body(request) as file:
                yield file, options


async def _saved_body(request: Request) -> IO[bytes]:
    with bodies.temporary_room():
        file = tempfile.TemporaryFile()  # noqa: SIM115
        try:
            async for chunk in request.stream():
                await run_in_threadpool(file.write, chunk)
            await run_in_threadpool(file.flush)
        except BaseException:
            # Closing flushes, which fails again on a full disk.
            with suppress(OSError):
                file.close()
            raise
        return file
