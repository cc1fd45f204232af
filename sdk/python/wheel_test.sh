#!/usr/bin/env bash
# Installs the wheel in a new environment, and tests it there.
set -euo pipefail
python=$PWD/$1 wheel=$PWD/$2 tests=$PWD/sdk/python/model_test.py
cp sdk/format/testdata/*.tare "$TEST_TMPDIR"
tests/support/write_device_models "$TEST_TMPDIR"
cd "$TEST_TMPDIR"

# NumPy and pip come from outside it.
"$python" -m venv --system-site-packages --without-pip env
env/bin/python -m pip install --quiet --no-index --no-cache-dir --root-user-action=ignore "$wheel"
# Isolated, so that the sources beside the tests cannot be imported.
env/bin/python -I "$tests"
