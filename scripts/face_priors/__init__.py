"""The steps of build_face_priors.py."""
