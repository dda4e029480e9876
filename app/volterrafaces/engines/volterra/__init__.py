"""Per-patch Volterra kernels, projected gallery patches, and soft patch votes."""

from volterrafaces.engines.volterra.engine import VolterraEngine

__all__ = ["VolterraEngine"]
