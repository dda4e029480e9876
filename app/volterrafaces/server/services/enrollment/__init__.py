"""Storing the faces of uploads."""
