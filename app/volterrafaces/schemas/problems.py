"""How an error travels: as RFC 9457 problem JSON, with the status of its kind."""

from pydantic import BaseModel, ConfigDict, Field

from volterrafaces import errors

MEDIA_TYPE = "application/problem+json"

STATUSES: dict[type[errors.ProductError], int] = {
    errors.UnauthenticatedError: 401,
    errors.ForbiddenError: 403,
    errors.NotFoundError: 404,
    errors.ConflictError: 409,
    errors.TooLargeError: 413,
    errors.UnreadableError: 415,
    errors.InvalidError: 422,
    errors.UnavailableError: 503,
}


class Problem(BaseModel):
    model_config = ConfigDict(extra="allow")

    type: str
    title: str
    status: int
    code: str = Field(description="Stable, for programs.")
    detail: str = Field(description="The cause, for people.")


def status_of(error: errors.ProductError) -> int:
    return next(status for kind, status in STATUSES.items() if isinstance(error, kind))
