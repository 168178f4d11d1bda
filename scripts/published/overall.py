"""What speaks of the whole suite: the README's table and figures, and the ceilings."""

from published.data import (
    RESULTS,
    ROOT,
    SPEEDUP_COLUMNS,
    group_cases,
    groups_of,
    markdown,
    run_of,
    speedup_cells,
)
from tcbench.chart import SPEEDUP, Chart, Series
from tcbench.overviews import bar_chart
from tcbench.samples import samples_of

CARDS = ("h100", "h200")


def _groups(*suites: str) -> str:
    groups = {group: group_cases(group, "best") for suite in suites for group in groups_of(suite)}
    return markdown(
        ["Group", "Problems", *SPEEDUP_COLUMNS],
        ([f"`{group}`", str(len(cases)), *speedup_cells(cases)] for group, cases in groups.items()),
    )


def _on_both_cards(suite: str) -> str:
    def line(group: str) -> list[str]:
        own, other = (group_cases(group, "best", card) for card in CARDS)
        return [f"`{group}`", str(len(own)), *speedup_cells(own), *speedup_cells(other)[:2]]

    return markdown(
        ["Group", "Problems", *SPEEDUP_COLUMNS, "H200: speedup", "H200: worst"],
        map(line, groups_of(suite)),
    )


def models() -> str:
    return _on_both_cards("models")


def other_suites() -> str:
    return _groups("fused", "quantised", "layers")


def worst_losses() -> str:
    runs = [
        run_of(path.stem, card)
        for card in CARDS
        for path in sorted(RESULTS.with_name(card).glob("*.json"))
        if path.stem not in ("host_cost", "pytorch")
    ]

    def line(op: str) -> list[str]:
        run, case = min(
            (
                (run, case)
                for run in runs
                for case in run.cases.values()
                if (case.op, case.kernel) == (op, "best") and "speedup" in case.counters
            ),
            key=lambda found: found[1].counters["speedup"],
        )
        card = run.path.parent.name.upper()
        link = f"[{card}]({run.path.relative_to(ROOT)})"
        return [f"`{op}`", f"**{case.counters['speedup']:.2f}**", f"`{case.problem}`", link]

    return markdown(
        ["Operation", "Worst speedup", "Problem", "Run"], map(line, ("gemv", "gemm", "conv"))
    )


def headline() -> str:
    return _on_both_cards("headline")


def ceilings() -> str:
    contexts = [run_of("headline", card).context for card in CARDS]
    keys = [key for key in contexts[0] if key.startswith("ceiling_")]
    return markdown(
        ["Card", *(key.removeprefix("ceiling_").replace("_", " ") for key in keys)],
        ([context[key] for key in ("device_name", *keys)] for context in contexts),
    )


def figures() -> list[Chart]:
    run, groups = run_of("headline"), list(groups_of("headline"))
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
