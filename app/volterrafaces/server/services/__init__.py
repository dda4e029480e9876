"""Use cases. Each call owns its transactions."""
