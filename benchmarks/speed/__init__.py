"""The comparisons of results/speed.md."""
