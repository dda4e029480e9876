"""The options of the routes that take an upload. Each works in the query and in the form alike."""

from typing import Annotated

from pydantic import Field, Json

from volterrafaces.detection.choice import Pick, Search
from volterrafaces.imaging.types import Box
from volterrafaces.schemas.fields import Input, Metadata, Rate, Reference
from volterrafaces.schemas.layouts import Naming

MinFace = Annotated[
    int | None,
    Field(
        ge=16,
        le=10_000,
        description="The smallest face to look for, in pixels. By default a thirtieth of the longer side, "
        "or without the networks a sixth of the shorter.",
    ),
]
StricterRate = Annotated[
    Rate | None,
    Field(description="For this request. It may be stricter than the collection's, never looser."),
]
WhichFace = Annotated[Pick | None, Field(description="Which face, if a photo shows several.")]


class DetectOptions(Input):
    min_face: MinFace = None


class VerifyOptions(DetectOptions):
    false_match_rate: StricterRate = None


class IdentifyOptions(VerifyOptions):
    top_k: int = Field(default=5, ge=1, le=100, description="The most candidates a face.")
    explain: bool = Field(default=False, description="Add each patch's vote and the closest enrolled face.")


class ExplainOptions(VerifyOptions):
    face: int = Field(default=0, ge=0, description="Which face, in identify's order.")


class CompareOptions(Input):
    pick: WhichFace = None
    false_match_rate: StricterRate = None


class FaceChoice(Input):
    pick: WhichFace = None
    box: str | None = Field(
        default=None, description="x,y,width,height: takes the face that overlaps it most."
    )

    def search(self) -> Search:
        return Search(pick=self.pick, box=Box.of(self.box) if self.box else None, main_only=True)


class SearchOptions(FaceChoice):
    limit: int = Field(default=20, ge=1, le=1000, description="The most faces to return.")


class DetailOptions(Input):
    reference: list[Reference] = Field(
        default=[],
        description="Your key for the photo, such as its path: one for all files, or one for each.",
    )
    metadata: Json[Metadata] = Field(default=None, description="Any JSON, up to 16 kB, for each face.")


class UnsortedOptions(DetailOptions, DetectOptions):
    pass


class EnrollOptions(DetailOptions, FaceChoice):
    subject: str | None = Field(
        default=None,
        description="The person's name. A new name creates the subject.",
        examples=["Ada Lovelace"],
    )
    subject_id: str | None = Field(default=None, description="In place of `subject`.")
    display_name: str | None = Field(default=None, description="For a subject whom this enrollment creates.")


class BulkOptions(Naming):
    pick: WhichFace = None
