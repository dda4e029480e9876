"""Unsorted faces. They have tables of their own, so no answer, training or list of faces can see them."""
