"""The papers' evaluation protocol, with no service."""
