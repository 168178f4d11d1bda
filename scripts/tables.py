#!/usr/bin/env python3
"""Rewrites the tables in the README and docs/ from results/.

A table stands between `<!-- table: NAME -->` and `<!-- end -->`.
"""

import csv
import json
import re
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from statistics import geometric_mean
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
TABLE = re.compile(r"(<!-- table: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)

Row = dict[str, Any]


@cache
def read_run(suite: str) -> Any:
    return json.loads((ROOT / "results" / "h100" / f"{suite}.json").read_text())


@cache
def rows_by_name(suite: str) -> dict[str, Row]:
    return {row["name"]: row for row in read_run(suite)["benchmarks"]}


def headline_row(family: str, kernel: str, dimensions: str) -> Row:
    return rows_by_name("headline")[f"{family}/{kernel}/{dimensions}/manual_time"]


@cache
def headline_groups() -> dict[str, list[tuple[str, str]]]:
    """The family and the dimensions of each problem, by group."""
    groups: dict[str, list[tuple[str, str]]] = {}
    with (ROOT / "benchmarks" / "suites" / "headline-matmul.csv").open(newline="") as file:
        for shape in csv.DictReader(file):
            sizes = "mk" if shape["op"] == "gemv" else "mnk"
            family = f"{shape['op']}/{shape['types']}/{shape['layout']}"
            dimensions = "/".join(f"{size.upper()}:{shape[size]}" for size in sizes)
            groups.setdefault(shape["group"], []).append((family, dimensions))
    return groups


def group_rows(group: str, kernel: str) -> list[Row]:
    return [headline_row(family, kernel, sizes) for family, sizes in headline_groups()[group]]


def markdown(header: list[str], lines: Iterable[list[str]]) -> str:
    rule = ["---", *["---:"] * (len(header) - 1)]
    return "".join(f"| {' | '.join(cells)} |\n" for cells in [header, rule, *lines])


SPEEDUP_COLUMNS = ["Speedup (geometric mean)", "Worst", "Best", "Share of roofline"]


def speedup_cells(rows: list[Row]) -> list[str]:
    speedups = [row["speedup"] for row in rows]
    return [
        f"**{geometric_mean(speedups):.3f}**",
        f"{min(speedups):.3f}",
        f"{max(speedups):.3f}",
        f"{geometric_mean(row['roofline'] for row in rows):.0%}",
    ]


def headline() -> str:
    groups = {group: group_rows(group, "best") for group in headline_groups()}
    return markdown(
        ["Group", "Problems", *SPEEDUP_COLUMNS],
        ([f"`{group}`", str(len(rows)), *speedup_cells(rows)] for group, rows in groups.items()),
    )


def gemv_ladder() -> str:
    def line(kernel: str) -> list[str]:
        rows = [headline_row(f"gemv/f16_f32/{layout}", kernel, "M:4096/K:4096") for layout in "nt"]
        times = [f"{row['real_time']:.1f}" for row in rows]
        return [f"`{kernel}`", *times, *speedup_cells(group_rows("gemv_f16", kernel))]

    kernels = ["wmma_naive", "wmma_shared", "mma_splitk", "simt_splitk", "best"]
    return markdown(
        ["Kernel", "4096² `n` (µs)", "4096² `t` (µs)", *SPEEDUP_COLUMNS],
        map(line, [*kernels, "cublas", "cublaslt"]),
    )


def gemm_ladder() -> str:
    def line(kernel: str) -> list[str]:
        cells = [f"`{kernel}`"]
        for family in ("gemm/f16_f32/nn", "gemm/bf16/tn"):
            row = headline_row(family, kernel, "M:4096/N:4096/K:4096")
            cells += [f"{row['TFLOPS']:.0f}", f"{row['speedup']:.3f}"]
        return cells

    portable = ["simt_tiled", "wmma_naive", "wmma_shared", "mma_pipelined"]
    return markdown(
        ["Kernel", "`f16_f32/nn` TFLOPS", "Speedup", "`bf16/tn` TFLOPS", "Speedup"],
        map(line, [*portable, "wgmma_tma", "wgmma_persistent", "best", "cublas", "cublaslt"]),
    )


def gemm_specialists() -> str:
    def line(kernel: str, suite: str, family: str, sizes: str) -> list[str]:
        own, general = (
            rows_by_name(suite)[f"gemm/{family}/{name}/{sizes}/manual_time"]
            for name in (kernel, "wgmma_persistent")
        )
        figures = [own["real_time"], general["real_time"], own["baseline_us"]]
        return [f"`{kernel}`", f"`{family}/{sizes}`", *(f"{time:.1f}" for time in figures)]

    return markdown(
        ["Specialist", "Problem", "Its time (µs)", "Rung 6 (µs)", "Vendor (µs)"],
        [
            line("mma_skinny", "headline", "bf16/tn", "M:4096/N:4/K:4096"),
            line("wgmma_skinny", "headline", "bf16/tn", "M:4096/N:64/K:4096"),
            line("wgmma_small_k", "headline", "f16_f32/nn", "M:10000/N:10000/K:100"),
            line("wgmma_split_k", "quick", "f16/nt", "M:256/N:256/K:16384"),
            line("mma_unaligned", "quick", "f16/nn", "M:8191/N:24/K:8191"),
        ],
    )


def random_gemms() -> str:
    def is_aligned(row: Row) -> bool:
        return all(int(size) % 8 == 0 for size in re.findall(r"[MNK]:(\d+)", row["name"]))

    rows = list(rows_by_name("random").values())
    parts = {
        "All": rows,
        "Sizes in multiples of 8": [row for row in rows if is_aligned(row)],
        "The others": [row for row in rows if not is_aligned(row)],
    }
    return markdown(
        ["Random GEMMs", "Problems", *SPEEDUP_COLUMNS],
        ([name, str(len(part)), *speedup_cells(part)] for name, part in parts.items()),
    )


def ceilings() -> str:
    context = read_run("headline")["context"]
    names = [key.removeprefix("ceiling_") for key in context if key.startswith("ceiling_")]
    return markdown(
        ["Card", *(name.replace("_", " ") for name in names)],
        [[context["device_name"], *(context[f"ceiling_{name}"] for name in names)]],
    )


TABLES: dict[str, Callable[[], str]] = {
    table.__name__: table
    for table in (headline, gemv_ladder, gemm_ladder, gemm_specialists, random_gemms, ceilings)
}


def with_current_tables(page: str) -> str:
    return TABLE.sub(lambda found: found[1] + TABLES[found[2]]() + found[3], page)


if __name__ == "__main__":
    for path in PAGES:
        path.write_text(with_current_tables(path.read_text("utf-8")), "utf-8")
