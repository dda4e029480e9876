"""From bytes to pixels, their quality, and drawing."""
