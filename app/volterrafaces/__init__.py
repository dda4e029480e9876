"""Volterrafaces: face enrollment and identification."""
