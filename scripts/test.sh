#!/usr/bin/env bash
# Builds everything and runs every test. Tests that need a GPU are reported as skipped without one.
# Arguments go to CMake; TCBENCH_BUILD names another build directory.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

export TCBENCH_BUILD=${TCBENCH_BUILD:-$PWD/build}
scripts/build.sh "$TCBENCH_BUILD" test_programs -DTCBENCH_TESTS=ON "$@"

python=python3
if [[ -e .venv ]] || ! python3 -c 'import pytest, matplotlib' 2>/dev/null; then
  python=.venv/bin/python
  if ! $python -c 'import pytest, matplotlib' 2>/dev/null; then
    python3 -m venv .venv || {
      echo "The tests need pytest and matplotlib, or Python's venv module: apt install python3-venv" >&2
      exit 2
    }
    $python -m pip install --quiet pytest matplotlib
  fi
fi

status=0
"$TCBENCH_BUILD/tests/unit_tests" || status=1
$python -m pytest || status=1
exit $status
