"""What the suites that take timings share."""
