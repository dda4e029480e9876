"""Errors as CompreFace's `{message, code}`."""

import json
from enum import IntEnum

from fastapi import Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from volterrafaces import errors
from volterrafaces.schemas.problems import status_of
from volterrafaces.server.api.problems import describe_invalid


class Code(IntEnum):
    OTHER = 0
    ACCESS_DENIED = 1
    FIELD_MISSING = 5
    KEY_UNKNOWN = 10
    KEY_MISSING = 20
    BAD_FILE = 21
    BAD_VALUE = 26
    NO_FACE = 28
    SEVERAL_FACES = 31
    PARAMETER_MISSING = 33
    PART_MISSING = 34
    SERVER_FAULT = 41
    SUBJECT_NOT_FOUND = 42
    SUBJECT_EXISTS = 43
    IMAGE_NOT_FOUND = 44


# By our code, and failing that by the kind of error.
_CODES: dict[str | type[errors.ProductError], Code] = {
    "missing_key": Code.KEY_MISSING,
    "invalid_key": Code.KEY_UNKNOWN,
    "collection_not_found": Code.KEY_UNKNOWN,
    "subject_required": Code.PARAMETER_MISSING,
    "file_required": Code.PART_MISSING,
    "multipart_required": Code.PART_MISSING,
    "field_required": Code.FIELD_MISSING,
    "multiple_faces": Code.SEVERAL_FACES,
    "subject_not_found": Code.SUBJECT_NOT_FOUND,
    "subject_exists": Code.SUBJECT_EXISTS,
    "face_not_found": Code.IMAGE_NOT_FOUND,
    **dict.fromkeys(
        ("no_face", "face_too_small", "face_blank", "face_blurred", "alignment_failed"), Code.NO_FACE
    ),
    errors.ForbiddenError: Code.ACCESS_DENIED,
    # CompreFace says "no face" here, which its clients pass over in silence.
    errors.UnreadableError: Code.BAD_FILE,
    errors.InvalidError: Code.BAD_VALUE,
}
_STATUSES = {
    Code.ACCESS_DENIED: 403,
    Code.KEY_UNKNOWN: 404,
    Code.SUBJECT_NOT_FOUND: 404,
    Code.IMAGE_NOT_FOUND: 404,
}
_MESSAGES = {
    # Some clients match this text.
    "no_face": "No face is found in the given image",
    # Ours names an option that this protocol lacks.
    "multiple_faces": "The image shows more than one face. Crop it to one.",
}


def reply(status: int, code: Code, message: str) -> Response:
    headers = {"Retry-After": "2"} if status == 503 else None
    return Response(json.dumps({"message": message, "code": code}), status, headers, "application/json")


def fault(status: int, message: str) -> Response:
    return reply(status, Code.SERVER_FAULT, message)


def refusal(error: errors.ProductError | RequestValidationError | HTTPException) -> Response:
    if isinstance(error, HTTPException):
        return reply(error.status_code, Code.OTHER, error.detail)
    if isinstance(error, RequestValidationError):
        return reply(400, _code_of_invalid(error), describe_invalid(error))
    if error.code == "network_files_missing":
        return fault(500, error.detail)
    if (status := status_of(error)) >= 500:
        return fault(status, error.detail)
    code = _CODES.get(error.code, _CODES.get(type(error), Code.OTHER))
    return reply(_STATUSES.get(code, 400), code, _MESSAGES.get(error.code, error.detail))


def _code_of_invalid(error: RequestValidationError) -> Code:
    first = error.errors()[0]
    absent = first["type"] == "missing" or first.get("input") is None
    return Code.FIELD_MISSING if absent and first["loc"][0] == "body" else Code.BAD_VALUE
