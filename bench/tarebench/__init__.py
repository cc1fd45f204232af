"""Tare's benchmarks. `bench/run --help` lists the suites."""
