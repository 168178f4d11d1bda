# Runs the GPU tests on a pull request, times its base and head on one GPU, and fails if a kernel is
# slower or wrong. This file alone cannot keep forks off the runner: see docs/gate.md.
name: gate

# Unlike pull_request, this event runs the default branch's copy of the file, which a fork cannot edit.
on:
  pull_request_target:
    types: [opened, synchronize, reopened, labeled, unlabeled]

permissions:
  contents: read

concurrency:
  group: gate-${{ github.event.pull_request.number }}
  cancel-in-progress: true

env:
  BENCH_FLAGS: --suite=headline --benchmark_filter=/best/ --device=0

jobs:
  base-against-head:
    if: github.event.pull_request.head.repo.full_name == github.repository
    runs-on: [self-hosted, linux, gpu]
    timeout-minutes: 90
    steps:
      # The branch as it is now: the event's base.sha may be older than what the head will join.
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.event.pull_request.base.ref }}
          path: base
          persist-credentials: false
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.event.pull_request.head.sha }}
          path: head
          fetch-depth: 0
          persist-credentials: false
      - name: Merge that very base into the head
        run: |
          git -C head -c user.name=gate -c user.email= merge --no-edit "$(git -C base rev-parse HEAD)"

      - name: Run the tests on the GPU
        env:
          PYTEST_ADDOPTS: -m "not slow and not sanitizer"
        run: |
          # Status 3 if there is no GPU, where the tests would only be skipped.
          head/bench --device=0 --validate-only --shape=gemv/f32/n/1x1
          head/scripts/test.sh

      - name: Time both
        run: |
          rm -rf report
          mkdir report
          read -ra flags <<<"$BENCH_FLAGS"
          for side in base head; do
            # Status 1 is a wrong kernel, which the comparison reports.
            "$side/bench" "${flags[@]}" "--benchmark_out=report/$side.json" || [[ $? == 1 ]]
          done

      - name: Compare
        env:
          ACCEPTED: ${{ contains(github.event.pull_request.labels.*.name, 'accept-baseline') }}
        run: |
          status=0
          head/scripts/compare.py report/base.json report/head.json --markdown report/summary.md \
            --junit report/junit.xml --tracker report/tracker.json || status=$?
          [[ ! -e report/summary.md ]] || cat report/summary.md >>"$GITHUB_STEP_SUMMARY"
          if [[ $status == 1 && $ACCEPTED == true ]]; then
            # The label accepts slower and missing kernels, but no wrong one.
            status=0
            head/scripts/compare.py report/base.json report/head.json --threshold 1000% \
              --allow-missing >/dev/null || status=$?
          fi
          exit "$status"

      - name: Draw the report
        if: ${{ !cancelled() }}
        run: |
          python3 -m venv "$RUNNER_TEMP/venv"
          "$RUNNER_TEMP/venv/bin/pip" install --quiet matplotlib
          "$RUNNER_TEMP/venv/bin/python" head/scripts/plot.py report/base.json report/head.json --out report
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: tcbench-report
          path: report
