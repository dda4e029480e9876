"""Video: frames from a source, faces followed through them, and one decision for each visit."""
