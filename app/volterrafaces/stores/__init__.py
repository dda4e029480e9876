"""Where a `Recognizer` finds its model and its enrolled faces."""
