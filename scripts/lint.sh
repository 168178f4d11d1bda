#!/usr/bin/env bash
# Checks the format of all code and runs the linters. Needs the tools that .ci/run installs.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
PATH=$PWD/.venv/bin:$PATH:$PWD/.venv/conda/bin

# tests/released holds earlier releases' files, which must stay as they were.
sources() { git ls-files -z --cached --others --exclude-standard -- "$@" ':!tests/released'; }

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

oldest_nvcc=.venv/conda/bin/nvcc
if [[ -x $oldest_nvcc ]]; then
  sources '*_sm90.cu' | xargs -0 -n 1 -P "$(nproc)" cmake/reject_serialised_wgmma.sh "$oldest_nvcc" \
    -std=c++20 -O3 -I. -gencode=arch=compute_90a,code=sm_90a -cubin -o /dev/null
else
  echo "lint.sh: skipped the Hopper kernels under nvcc 12.6: it is not installed" >&2
fi

python_headers=$(python3 -c 'import sysconfig; print(sysconfig.get_path("include"))')
nanobind_headers=$(python3 -m nanobind --include_dir)

# A bundle hides its members' commands, and an include that one of them lacks.
commands=${TCBENCH_BUILD:-build}/lint
cmake -S . -B "$commands" -DTCBENCH_TESTS=ON -DTCBENCH_BUNDLES=OFF --log-level=WARNING

# From version 22 it skips the system's headers, which makes it three times as fast.
# libstdc++ 12 calls a function that it has itself deprecated, and clang cannot read GCC's precompiled headers.
# At its default depth the analyzer takes four fifths of the time.
sources '*.cpp' | xargs -0 -n 1 -P "$(nproc)" clang-tidy-22 --quiet -p "$commands" \
  --extra-arg=-Wno-unknown-warning-option --extra-arg=-Wno-deprecated-declarations --extra-arg=-Wno-ignored-gch \
  --extra-arg={-Xclang,-analyzer-config,-Xclang,max-nodes=30000} \
  --extra-arg="-isystem$python_headers" --extra-arg="-isystem$nanobind_headers"
