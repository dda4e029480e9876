"""Whose picture each file of a folder is, asked before anything is uploaded."""

from typing import Annotated

from pydantic import AfterValidator, BaseModel, Field

from volterrafaces.datasets.zips import MAX_PATH_DEPTH, MAX_PATH_LENGTH
from volterrafaces.schemas.fields import Input

MAX_PATHS = 50_000


def _not_too_deep(path: str) -> str:
    if path.count("/") > MAX_PATH_DEPTH:
        raise ValueError(f"must have at most {MAX_PATH_DEPTH} folders")
    return path


class Naming(Input):
    """Where the people's names are. With neither option, the layout decides."""

    person_level: int | None = Field(
        default=None, ge=1, description="Which folders are the people: 1 for `ada/`, 2 for `any/ada/`."
    )
    names_from_files: bool = Field(default=False, description="`Ada Lovelace.jpg` is Ada Lovelace's.")


class LayoutRequest(Naming):
    paths: list[Annotated[str, Field(max_length=MAX_PATH_LENGTH), AfterValidator(_not_too_deep)]] = Field(
        max_length=MAX_PATHS, description="Relative, with slashes."
    )


class PathView(BaseModel):
    path: str
    person: str | None
    code: str | None = Field(description="Why the file is nobody's.")
    detail: str | None


class ReadingView(BaseModel):
    person_level: int | None
    names_from_files: bool
    people: list[str]
    files: list[PathView] = Field(description="One for each path, in order.")


class LayoutView(BaseModel):
    question: str | None = Field(description="What is unclear. The user must then choose a reading.")
    readings: list[ReadingView] = Field(description="The likeliest first. With no question, only one.")
