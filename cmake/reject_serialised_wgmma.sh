#!/usr/bin/env bash
# Usage: reject_serialised_wgmma.sh NVCC ARGUMENT...
# Compiles, and fails if ptxas waits for each wgmma in turn. That costs much of a kernel's speed, but
# ptxas reports it as mere information, which no flag of its own turns into an error.
set -uo pipefail

output=$("$@" 2>&1)
status=$?
[[ -z $output ]] || printf '%s\n' "$output" >&2
if [[ $output == *"wgmma.mma_async instructions are serialized"* ]]; then
  echo "error: ptxas serialised wgmma; see define_registers in kernels/ptx/wgmma.cuh" >&2
  exit 1
fi
exit "$status"
