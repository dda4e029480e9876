"""The recognition engines, behind one interface."""
