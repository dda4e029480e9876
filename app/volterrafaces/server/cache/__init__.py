"""Each process's copy of the active models and their galleries."""
