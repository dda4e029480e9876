"""`volterra`'s patch votes, mixed with the cosine of SFace's embeddings."""

from volterrafaces.engines.hybrid.engine import HybridEngine

__all__ = ["HybridEngine"]
