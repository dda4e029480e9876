"""Visits in video: how well they are decided, and at what cost."""
