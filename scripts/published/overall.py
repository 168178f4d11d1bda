"""What speaks of the whole suite: the README's table and figures, and the ceilings."""

from published.data import (
    SPEEDUP_COLUMNS,
    group_cases,
    headline_groups,
    markdown,
    run_of,
    speedup_cells,
)
from tcbench.chart import Chart, Series
from tcbench.overviews import SPEEDUP, bar_chart
from tcbench.samples import samples_of


def headline() -> str:
    groups = {group: group_cases(group, "best") for group in headline_groups()}
    return markdown(
        ["Group", "Problems", *SPEEDUP_COLUMNS],
        ([f"`{group}`", str(len(own)), *speedup_cells(own)] for group, own in groups.items()),
    )


def ceilings() -> str:
    context = run_of("headline").context
    names = [key.removeprefix("ceiling_") for key in context if key.startswith("ceiling_")]
    return markdown(
        ["Card", *(name.replace("_", " ") for name in names)],
        [[context["device_name"], *(context[f"ceiling_{name}"] for name in names)]],
    )


def figures() -> list[Chart]:
    run, groups = run_of("headline"), list(headline_groups())
    points = [
        (case.counters["speedup"], float(row))
        for row, group in enumerate(groups)
        for case in group_cases(group, "best")
    ]
    title = f"best on every headline problem, {run.setting('device_name')}"
    series = [Series("", "best", style="points", points=points)]
    square = "gemm/bf16/tn/M:4096/N:4096/K:4096"
    return [
        Chart("headline", title, SPEEDUP, "", series, log_y=False, rows=groups, marks_parity=True),
        bar_chart("gemm-ladder", [s for s in samples_of([run]) if s.case.problem == square]),
    ]
