"""The default engine's patch votes, fused with the embedding of a pretrained network."""

from app.engines.hybrid.engine import HybridEngine

__all__ = ["HybridEngine"]
