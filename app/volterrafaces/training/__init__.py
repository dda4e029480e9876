"""Fitting a model, calibrating it, and measuring it on held-out faces."""
