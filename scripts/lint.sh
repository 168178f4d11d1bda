#!/usr/bin/env bash
# Checks the format of all code and runs the linters. Needs a build made by scripts/test.sh, and the
# tools that .ci/run installs.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
PATH=$PWD/.venv/bin:$PWD/.venv/actionlint/bin:$PATH

sources() { git ls-files -z --cached --others --exclude-standard -- "$@"; }

sources '*.h' '*.cpp' '*.cu' '*.cuh' | xargs -0 clang-format --dry-run --Werror
sources '*.sh' bench .ci/run | xargs -0 shellcheck
ruff format --check .
ruff check .
mypy
if command -v actionlint >/dev/null; then
  actionlint
else
  echo "lint.sh: skipped the workflows: actionlint is not installed" >&2
fi
sources '*.cpp' | xargs -0 -n 1 -P "$(nproc)" clang-tidy --quiet -p "${TCBENCH_BUILD:-build}"
