"""The schema and the connection to it."""
