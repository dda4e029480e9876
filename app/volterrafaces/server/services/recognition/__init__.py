"""Answering questions about an upload."""
