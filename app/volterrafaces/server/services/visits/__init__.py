"""Watching a scene for a collection, and the log of its visits."""
