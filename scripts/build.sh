#!/usr/bin/env bash
# Usage: build.sh DIRECTORY TARGET [CMAKE_ARGUMENT...]
# Configures the directory if it is new or arguments are given, and builds the target.
# Says nothing when the target is up to date; all messages go to stderr.
set -euo pipefail
exec >&2

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
directory=$1
target=$2
shift 2

if ! command -v cmake >/dev/null; then
  echo "tcbench needs CMake 3.25 or later: apt install cmake, or pip install cmake"
  exit 2
fi

mkdir -p "$directory"
# Runs that start together must not build over each other.
if command -v flock >/dev/null; then
  exec 9>"$directory/.lock"
  flock 9
fi

if [[ ! -e $directory/CMakeCache.txt && -z ${CMAKE_GENERATOR:-} ]] && command -v ninja >/dev/null; then
  export CMAKE_GENERATOR=Ninja
fi
if [[ $# -gt 0 || ! (-e $directory/build.ninja || -e $directory/Makefile) ]]; then
  cmake -S "$root" -B "$directory" "$@" || exit 2
fi

routine='Re-checking globbed|no work to do|WriteVersion|Built target|Consolidate compiler'
cmake --build "$directory" --target "$target" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" |
  { grep --line-buffered -Ev "$routine" || true; } || exit 2
