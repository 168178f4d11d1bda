#!/usr/bin/env bash
# Usage: tune.sh [SECONDS]     Measures GEMMs on GPU 0 (for 240 s by default), and fits the cost model.
#        tune.sh --fit CARD    Only fits, with no GPU. CARD is a folder of tuner/measurements.
#        tune.sh --conv [SECONDS]         The same for convolutions. With no SECONDS it only fits.
#        tune.sh --quantised [SECONDS]    The same for quantised types.
# Measurements are added to the card's earlier ones. The next build uses the new parameters.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

build=${TCBENCH_BUILD:-$PWD/build}
scratch=$(mktemp)
trap 'rm -f "$scratch"' EXIT

fit() {
  xz --decompress --stdout "tuner/measurements/$1"/*.xz | "$build/tuner" fit >"$scratch"
  cat "$scratch" >"kernels/gemm/cards/$1.inc"
  echo "Wrote kernels/gemm/cards/$1.inc"
}

if [[ ${1:-} == --fit && $# -eq 2 && -d tuner/measurements/$2 ]]; then
  scripts/build.sh "$build" tcbench_tuner
  fit "$2"
  exit
fi
if [[ ${1:-} =~ ^--(conv|quantised)$ && $# -le 2 ]]; then
  kind=${1#--}
  scripts/build.sh "$build" tcbench_tuner
  if [[ $# -eq 2 ]]; then
    seed=$(date +%s)
    "$build/tuner" "measure-$kind" "$seed" "$2" >"$scratch"
    xz --stdout "$scratch" >"tuner/$kind-measurements/seed-$seed.txt.xz"
  fi
  xz --decompress --stdout "tuner/$kind-measurements"/*.xz | "$build/tuner" "fit-$kind" >"$scratch"
  cat "$scratch" >"kernels/$kind/correction.inc"
  echo "Wrote kernels/$kind/correction.inc"
  exit
fi
if [[ $# -gt 1 || ! ${1:-240} =~ ^[1-9][0-9]{1,5}$ ]]; then
  echo "usage: tune.sh [SECONDS from 10 to 999999] | tune.sh --conv|--quantised [SECONDS] | tune.sh --fit CARD. The cards: $(cd tuner/measurements && echo *)" >&2
  exit 2
fi

# The second round times the choices that the first round's fit favours, and so finds its mistakes.
for _ in 1 2; do
  scripts/build.sh "$build" tcbench_tuner
  seed=$(date +%s)
  "$build/tuner" measure "$seed" $((${1:-240} / 2)) >"$scratch"
  card=$(head -n 1 "$scratch" | cut -d , -f 2 | sed 's/^NVIDIA //' | tr -d '\n' | tr -cs '[:alnum:]' - |
    tr '[:upper:]' '[:lower:]')
  mkdir -p "tuner/measurements/$card"
  echo "The present parameters, on problems that they have not seen:"
  "$build/tuner" judge <"$scratch"
  xz --stdout "$scratch" >"tuner/measurements/$card/seed-$seed.txt.xz"
  fit "$card"
done
