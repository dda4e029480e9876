"""Enrolled vectors, and what turns their scores into decisions."""
