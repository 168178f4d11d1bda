#!/usr/bin/env bash
# Usage: slurm.sh [--wait] SHARDS RUN.json [BENCH_FLAG...]
# Submits ./bench as a job array with one GPU a shard, and a job that then merges the shards.
# Slurm's own variables choose the rest: SBATCH_PARTITION, SBATCH_ACCOUNT, SBATCH_TIMELIMIT...
# With --wait it returns once RUN.json is written, with the status that ./bench would have had.
set -euo pipefail

# Slurm runs copies of this script, which therefore get the checkout's path as an argument.
case ${1:-} in
--as-shard)
  root=$2 folder=$3 count=$4 status=0
  shift 4
  "$root/bench" "$@" "--shard=$SLURM_ARRAY_TASK_ID/$count" --benchmark_out_format=json \
    "--benchmark_out=$folder/$SLURM_ARRAY_TASK_ID.json" || status=$?
  echo "$status" >"$folder/$SLURM_ARRAY_TASK_ID.status"
  exit "$status"
  ;;
--as-merge)
  root=$2 folder=$3 out=$4
  "$root/scripts/merge.py" "$folder"/*.json --out "$out"
  # As in ./bench, a wrong kernel takes precedence.
  grep -qx 1 "$folder"/*.status && exit 1
  exit "$(sort -n "$folder"/*.status | tail -n 1)"
  ;;
esac

fail() {
  echo "slurm.sh: $1" >&2
  exit 2
}

wait_flag=()
if [[ ${1:-} == --wait ]]; then
  wait_flag=(--wait)
  shift
fi
[[ $# -ge 2 && $1 =~ ^[1-9][0-9]{0,5}$ ]] || fail "usage: slurm.sh [--wait] SHARDS RUN.json [BENCH_FLAG...]"
command -v sbatch >/dev/null || fail "sbatch was not found: run this on a Slurm cluster's login node"
count=$1 out=$(realpath -m -- "$2")
shift 2
script=$(readlink -f "${BASH_SOURCE[0]}")
root=$(dirname "$(dirname "$script")")
# A new folder, so that no shard of an earlier run is merged.
folder=$(mktemp -d "$out.shards-XXXXXX") || fail "cannot write beside $out"
logs=${folder//%/%%}

gpus=(--gpus=1)
for flag in "$@"; do
  [[ $flag != --device=cpu ]] || gpus=()
done
[[ -z ${SBATCH_GRES:-}${SBATCH_GPUS:-} ]] || gpus=()

array=$(sbatch --parsable --job-name=tcbench "--array=0-$((count - 1))" "${gpus[@]}" \
  "--output=$logs/%a.log" "$script" --as-shard "$root" "$folder" "$count" "$@") ||
  fail "Slurm refused the job array"
echo "slurm.sh: submitted job array ${array%%;*}; its shards and logs go to $folder" >&2
exec env -u SBATCH_GRES -u SBATCH_GPUS sbatch --quiet "${wait_flag[@]}" --job-name=tcbench-merge \
  "--dependency=afterany:${array%%;*}" "--output=$logs/merge.log" \
  "$script" --as-merge "$root" "$folder" "$out"
