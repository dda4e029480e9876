"""YuNet and SFace, the two optional networks: their files, and their forward passes."""
