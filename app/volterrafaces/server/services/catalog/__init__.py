"""Collections, subjects and stored faces."""
