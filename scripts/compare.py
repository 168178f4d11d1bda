#!/usr/bin/env python3
"""The regression gate: holds a new run of ./bench against a base run.

Exit status: 0 pass; 1 a kernel is slower, newly wrong or missing; 2 unreadable or not comparable.
"""

import argparse
from pathlib import Path

from tcbench import gate_report
from tcbench.command import InputError, run_script, write_output
from tcbench.gate import Rules, compare
from tcbench.results import read_tcbench_run

STDOUT = Path("-")


def threshold(text: str) -> float:
    """5%, 5 and 0.05 are the same."""
    value = float(text.removesuffix("%"))
    if not 0 <= value < 1e6:
        raise ValueError(text)
    return value / 100 if text.endswith("%") or value >= 1 else value


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("base", type=Path, metavar="BASE.json")
    parser.add_argument("new", type=Path, metavar="NEW.json")
    parser.add_argument(
        "--threshold",
        type=threshold,
        default=Rules.threshold,
        help="the slowdown that fails, as 5%% or 0.05 (default 3%%)",
    )
    parser.add_argument("--allow-missing", action="store_true", help="pass if rows are gone")
    parser.add_argument("--allow-other-gpu", action="store_true", help="compare across GPU models")
    parser.add_argument("--all", action="store_true", help="list the unchanged rows too")
    for flag, what in {
        "--markdown": "a summary for a pull request",
        "--junit": "JUnit XML",
        "--tracker": "the new run's valid cases, for github-action-benchmark and Bencher",
    }.items():
        parser.add_argument(
            flag,
            type=Path,
            nargs="?",
            const=STDOUT,
            metavar="FILE",
            help=f"write {what} (with no FILE: to the standard output, in place of the table)",
        )
    return parser.parse_args()


def main() -> int:
    arguments = parse_arguments()
    outputs = [path for path in (arguments.markdown, arguments.junit, arguments.tracker) if path]
    targets = [path.resolve() for path in outputs]
    if len(set(targets) - {arguments.base.resolve(), arguments.new.resolve()}) < len(targets):
        raise InputError("--markdown, --junit and --tracker each need a file of their own")

    base, new = read_tcbench_run(arguments.base), read_tcbench_run(arguments.new)
    if base.is_unfinished and not arguments.allow_missing:  # The gate would skip what it lacks.
        raise InputError(f"{base.path} is unfinished: --resume it, or pass --allow-missing")
    rules = Rules(arguments.threshold, arguments.allow_missing, arguments.allow_other_gpu)
    comparison = compare(base, new, rules)
    if STDOUT not in outputs:
        write_output(STDOUT, gate_report.terminal(comparison, arguments.all))
    if arguments.markdown:
        write_output(arguments.markdown, gate_report.markdown(comparison))
    if arguments.junit:
        write_output(arguments.junit, gate_report.junit(comparison))
    if arguments.tracker:
        write_output(arguments.tracker, gate_report.tracker(new))
    return 0 if comparison.passed else 1


if __name__ == "__main__":
    run_script(main)
