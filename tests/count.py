"""Runs the named unittest modules, classes or tests, and ends with "N passed, N failed"."""

import sys
import unittest

suite = unittest.defaultTestLoader.loadTestsFromNames(sys.argv[1:])
result = unittest.TextTestRunner(sys.stdout, verbosity=2).run(suite)

# A test with several failed subtests counts once. A class that cannot be set up never runs.
failed = {getattr(test, "test_case", test) for test, _ in result.failures + result.errors}
passed = result.testsRun - sum(isinstance(test, unittest.TestCase) for test in failed)
print(f"{passed} passed, {len(failed)} failed")
sys.exit(bool(failed) or not passed)
