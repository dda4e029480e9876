"""Faces that have no names yet: grouping them, and finding the alike ones."""
