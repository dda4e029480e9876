"""Image files: which format the bytes are, and what each format needs beyond Pillow's defaults."""
