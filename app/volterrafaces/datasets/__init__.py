"""From a folder, a ZIP or a .mat file to labelled images."""
