"""The published runs, and what all tables share."""

import csv
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from statistics import geometric_mean

from tcbench.results import Case, Run, read_tcbench_run

ROOT = Path(__file__).resolve().parents[2]
RESULTS = ROOT / "results" / "h100"
SPEEDUP_COLUMNS = ["Speedup (geometric mean)", "Worst", "Best", "Share of roofline"]
PARAMETERS = ("batch", "experts", "routing", "epilogue")


@cache
def run_of(suite: str, card: str = RESULTS.name) -> Run:
    return read_tcbench_run(RESULTS.with_name(card) / f"{suite}.json")


def case_of(family: str, kernel: str, dimensions: str, suite: str = "headline") -> Case:
    return run_of(suite).cases[f"{family}/{kernel}/{dimensions}/manual_time"]


def dimensions_of(shape: dict[str, str]) -> str:
    sizes = {"gemv": "mk", "gemm": "mnk", "conv": "nchwkrs"}[shape["op"]]
    parts = [f"{size.upper()}:{shape[size]}" for size in sizes]
    if shape["op"] == "conv":
        parts += [f"{name}:{shape[name + '_h']}x{shape[name + '_w']}" for name in ("pad", "stride")]
    parts += [f"{name}:{shape[name]}" for name in PARAMETERS if shape.get(name)]
    return "/".join(parts)


SHAPE_FILES = {
    "headline": ("headline-matmul.csv", "headline-conv.csv"),
    **{suite: (f"headline-{suite}.csv",) for suite in ("models", "fused", "quantised", "layers")},
    "unseen": ("unseen-models.csv",),
    "quantised_kinds": ("quantised-kinds.csv",),
}


@cache
def groups_of(suite: str) -> dict[str, list[tuple[str, str]]]:
    """The family and the dimensions of each problem, by group."""
    groups: dict[str, list[tuple[str, str]]] = {}
    for name in SHAPE_FILES[suite]:
        with (ROOT / "benchmarks" / "suites" / name).open(newline="") as file:
            for shape in csv.DictReader(file):
                family = f"{shape['op']}/{shape['types']}/{shape['layout']}"
                groups.setdefault(shape["group"], []).append((family, dimensions_of(shape)))
    return groups


def group_cases(group: str, kernel: str, card: str = RESULTS.name, run: str = "") -> list[Case]:
    """From the run of the group's suite, unless another is named."""
    suite = next(name for name in SHAPE_FILES if group in groups_of(name))
    suite = run if run in SHAPE_FILES else suite
    cases = run_of(run or suite, card).cases
    return [
        cases[f"{family}/{kernel}/{sizes}/manual_time"] for family, sizes in groups_of(suite)[group]
    ]


def markdown(header: list[str], lines: Iterable[list[str]]) -> str:
    rule = ["---", *["---:"] * (len(header) - 1)]
    return "".join(f"| {' | '.join(cells)} |\n" for cells in [header, rule, *lines])


def speedup_cells(cases: list[Case]) -> list[str]:
    speedups = [case.counters["speedup"] for case in cases]
    return [
        f"**{geometric_mean(speedups):.3f}**",
        f"{min(speedups):.3f}",
        f"{max(speedups):.3f}",
        f"{geometric_mean(case.counters['roofline'] for case in cases):.0%}",
    ]


def groups_table(suite: str) -> str:
    def line(group: str) -> list[str]:
        rows = group_cases(group, "best", run=suite)
        worst = min(rows, key=lambda row: row.counters["speedup"])
        losses = sum(row.counters["speedup"] < 1 for row in rows)
        name = worst.problem.removeprefix(f"{worst.op}/")
        return [f"`{group}`", str(len(rows)), *speedup_cells(rows), str(losses), f"`{name}`"]

    return markdown(
        ["Group", "Problems", *SPEEDUP_COLUMNS, "Under 1", "The worst"],
        map(line, groups_of(suite)),
    )
