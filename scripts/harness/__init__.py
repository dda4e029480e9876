"""Real servers, browsers and faces, for the tests and the benchmarks alike."""
