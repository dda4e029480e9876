"""The /v1 routes: each parses, calls one service and shapes the reply."""
