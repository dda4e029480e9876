"""The default engine's patch votes, fused with the embedding of a pretrained network."""

from volterrafaces.engines.hybrid.engine import HybridEngine

__all__ = ["HybridEngine"]
