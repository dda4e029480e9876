"""The recognition engines behind one interface, and what turns their scores into decisions."""
