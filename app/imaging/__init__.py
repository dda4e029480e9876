"""From uploaded bytes to aligned faces."""
