"""The settings of `volterra-paper`, and the patches and kernels that they stand for."""

from collections.abc import Iterator
from typing import Literal, Self

import numpy as np
from pydantic import Field, model_validator

from volterrafaces.core.design import Border, KernelShape, Layout
from volterrafaces.core.patches import PatchGrid
from volterrafaces.core.types import Floats
from volterrafaces.engines.papers.plain import PlainOptions

# A patch's eigenproblem is cubic in the terms, and every enrolled face stores all its responses.
MAX_TERMS = 750
MAX_RESPONSES = 65_536


class _StandardisedLayout(Layout):
    def windows(self, images: Floats) -> Iterator[Floats]:
        for window in super().windows(images):
            centred = window - window.mean(axis=(1, 2), keepdims=True)
            yield centred / (np.sqrt(np.mean(centred**2, axis=(1, 2), keepdims=True)) + 1e-3)


class PaperOptions(PlainOptions):
    """The defaults are the paper's setting for Extended Yale B."""

    patch_size: int = Field(8, ge=2, le=128)
    overlap: bool = Field(False, description="Patches lie half a patch apart.")
    stride: int | None = Field(None, ge=1, le=128, description="The patches' spacing, in place of overlap.")
    kernel_size: Literal[3, 5, 7] = 3
    order: int = Field(1, ge=1, le=4, description="1 is linear, 2 quadratic.")
    border: Border = "reflect"
    classifier: Literal["nearest", "centroid"] = "nearest"
    response: Literal["raw", "unit", "root"] = Field(
        "root", description="A patch's response as it is, at length 1, or its signed square root at length 1."
    )
    standardise: bool = Field(False, description="Give each input patch mean 0 and variance 1.")
    select: bool = Field(False, description="Cross-validate patch size, overlap, kernel size and order.")

    @property
    def layout(self) -> Layout:
        stride = self.stride or (self.patch_size // 2 if self.overlap else self.patch_size)
        grid = PatchGrid(self.size, self.size, self.patch_size, stride)
        kind = _StandardisedLayout if self.standardise else Layout
        return kind(grid, KernelShape(self.kernel_size, self.order), self.border)

    @model_validator(mode="after")
    def _fits(self) -> Self:
        if self.patch_size > self.size:
            raise ValueError("patch_size must not be larger than size")
        if self.border == "valid" and self.patch_size <= self.kernel_size:
            raise ValueError("with border=valid, patch_size must be larger than kernel_size")
        layout = self.layout
        if layout.kernel.terms > MAX_TERMS:
            raise ValueError(f"this kernel_size and order give {layout.kernel.terms} terms, over {MAX_TERMS}")
        if (count := len(layout.grid) * layout.side**2) > MAX_RESPONSES:
            raise ValueError(f"these patches give {count} responses a face, over {MAX_RESPONSES}")
        return self
