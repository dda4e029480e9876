"""The detector that needs no downloaded file."""
