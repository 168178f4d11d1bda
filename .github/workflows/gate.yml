# Times a pull request's base and head on one GPU, and fails if a kernel is slower or wrong.
name: gate

on:
  pull_request:
    types: [opened, synchronize, reopened, labeled, unlabeled]

permissions:
  contents: read

concurrency:
  group: gate-${{ github.ref }}
  cancel-in-progress: true

env:
  BENCH_FLAGS: --suite=headline --benchmark_filter=/best/ --device=0

jobs:
  base-against-head:
    # A fork's code must not run on your own machine.
    if: github.event.pull_request.head.repo.full_name == github.repository
    runs-on: [self-hosted, linux, gpu]
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.event.pull_request.base.sha }}
          path: base
      - uses: actions/checkout@v4
        with:
          path: head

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
