"""The comparisons of docs/performance.md."""
