"""Finding the faces of a photo, and aligning them."""
