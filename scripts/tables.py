#!/usr/bin/env python3
"""Rewrites the tables in the README and docs/, and their figures, from results/.

A table stands between `<!-- table: NAME -->` and `<!-- end -->`.
"""

import re
from collections.abc import Callable
from pathlib import Path

from published import conv, fused, gate_study, matmul, overall, precision
from published.data import RESULTS, ROOT
from tcbench.chart import Chart
from tcbench.command import run_script, write_output
from tcbench.palette import assign_looks

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
TABLE = re.compile(r"(<!-- table: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)
TABLES: dict[str, Callable[[], str]] = {
    table.__name__: table
    for table in (
        *(
            overall.models,
            overall.other_suites,
            overall.worst_losses,
            overall.headline,
            overall.ceilings,
        ),
        gate_study.gate_study,
        *(matmul.gemv_ladder, matmul.gemm_ladder, matmul.gemm_specialists, matmul.random_gemms),
        *(matmul.model_groups, matmul.unseen_groups, matmul.sustained_load, matmul.host_cost),
        *(conv.lenet_paths, conv.lenet_best_case, conv.lenet_batches),
        *(conv.resnet_batches, conv.resnet50_layers, conv.layer_groups, conv.random_layers),
        *(fused.fused_groups, fused.fused_against_pytorch, fused.quantised_groups),
        *(fused.quantised_kinds, fused.int4_against_pytorch),
        *(precision.precision_choice, precision.precision_speeds, precision.fp8_decoding),
        *(precision.split_against_sgemm, precision.bounds_used, precision.format_errors),
    )
}


def with_current_tables(page: str) -> str:
    return TABLE.sub(lambda found: found[1] + TABLES[found[2]]() + found[3], page)


def figures() -> list[Chart]:
    return overall.figures() + precision.figures()


def figure_path(chart: Chart) -> Path:
    return RESULTS / f"{chart.name}.svg"


def main() -> int:
    for path in PAGES:
        write_output(path, with_current_tables(path.read_text("utf-8")))
    from tcbench.drawing import draw  # Here, so that checking the tables needs no matplotlib.

    charts = figures()
    looks = assign_looks({series.kernel for series in chart.series} for chart in charts)
    for chart in charts:
        write_output(figure_path(chart), draw(chart, looks, "svg"))
    return 0


if __name__ == "__main__":
    run_script(main)
