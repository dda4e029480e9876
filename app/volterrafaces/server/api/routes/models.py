"""Model versions and the gallery check."""

from typing import Annotated

from fastapi import Path, Query, Request, Response

from volterrafaces.schemas.paging import Page, Window
from volterrafaces.schemas.trainings import FindingFilter, FindingView, ModelView
from volterrafaces.server.api.bodies import binary_reply
from volterrafaces.server.api.guard import Bound, collection_router, context, needs
from volterrafaces.server.services.training import gallery_check, models

router = collection_router("Models")

Version = Annotated[int, Path(ge=0, lt=2**31)]


@router.get("/models", openapi_extra=needs("write"))
def list_models(request: Request, collection: Bound, window: Annotated[Window, Query()]) -> Page[ModelView]:
    """The kept versions with their reports, newest first."""
    return models.list_models(context(request), collection, window)


@router.get("/models/{version}", openapi_extra=needs("write"))
def get_model(request: Request, collection: Bound, version: Version) -> ModelView:
    """One version with its report."""
    return models.get_model(context(request), collection, version)


@router.get(
    "/models/{version}/kernels",
    response_class=Response,
    responses=binary_reply("image/png"),
    openapi_extra=needs("write"),
)
def draw_kernels(request: Request, collection: Bound, version: Version) -> Response:
    """The model's kernels, laid out like the patches of a face."""
    return Response(models.kernels_png(context(request), collection, version), media_type="image/png")


@router.post("/models/{version}/activate", openapi_extra=needs("write"))
def activate_model(request: Request, collection: Bound, version: Version) -> ModelView:
    """Answers with this version, for today's faces. Open trainings are cancelled, except an erasure's.

    It stays until a training succeeds that a later request or an erasure needs.
    """
    return models.activate_model(context(request), collection, version)


@router.get("/check", openapi_extra=needs("write"))
def check_gallery(
    request: Request, collection: Bound, wanted: Annotated[FindingFilter, Query()]
) -> Page[FindingView]:
    """From the last training: doubtful faces, one person under two names, and who needs photos."""
    return gallery_check.list_findings(context(request), collection, wanted)


@router.post("/check/{finding_id}/dismiss", status_code=204, openapi_extra=needs("write"))
def dismiss_finding(request: Request, collection: Bound, finding_id: str) -> None:
    """No later training lists this finding again."""
    gallery_check.dismiss_finding(context(request), collection, finding_id)
