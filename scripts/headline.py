#!/usr/bin/env python3
"""Prints the headline table, in Markdown, from a run of the headline suite."""

import argparse
import csv
import json
import sys
from pathlib import Path
from statistics import geometric_mean
from typing import Any

SUITES = Path(__file__).resolve().parent.parent / "benchmarks" / "suites"

Row = dict[str, Any]


def names_by_group() -> dict[str, list[str]]:
    """The benchmark names of `best` in each group of the headline suite."""
    groups: dict[str, list[str]] = {}
    with (SUITES / "headline-matmul.csv").open(newline="") as file:
        for shape in csv.DictReader(file):
            sizes = "mk" if shape["op"] == "gemv" else "mnk"
            parts = [shape["op"], shape["types"], shape["layout"], "best"]
            parts += [f"{size.upper()}:{shape[size]}" for size in sizes]
            groups.setdefault(shape["group"], []).append("/".join([*parts, "manual_time"]))
    return groups


def read_rows(path: Path) -> dict[str, Row]:
    rows: list[Row] = json.loads(path.read_text())["benchmarks"]
    return {row["name"]: row for row in rows if "speedup" in row}


def headline_table(rows: dict[str, Row]) -> str:
    lines = [
        "| Group | Problems | Speedup, geometric mean | Worst | Best | Share of roofline |",
        "|---|---:|---:|---:|---:|---:|",
    ]
    for group, names in names_by_group().items():
        missing = [name for name in names if name not in rows]
        if missing:
            raise ValueError(f"no speedup for {missing[0]}; run --suite=headline")
        speedups = [rows[name]["speedup"] for name in names]
        roofline = geometric_mean(rows[name]["roofline"] for name in names)
        lines.append(
            f"| `{group}` | {len(names)} | **{geometric_mean(speedups):.3f}** "
            f"| {min(speedups):.3f} | {max(speedups):.3f} | {roofline:.0%} |"
        )
    return "\n".join(lines)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path, help="a JSON file that bench wrote")
    path = parser.parse_args().run
    try:
        print(headline_table(read_rows(path)))
    except (OSError, ValueError, KeyError, TypeError) as error:
        print(f"{path}: {error!r}", file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
