"""The service: storage, keys and jobs around the library."""
