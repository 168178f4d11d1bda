"""The tables of docs/fused.md and docs/quantised.md."""

from statistics import geometric_mean

from published.data import group_cases, groups_of, groups_table, markdown, run_of
from tcbench.results import Case

PYTORCH_COLUMNS = ["Group", "PyTorch's kernel", "`best` over it (geometric mean)", "Worst", "Best"]


def fused_groups() -> str:
    return groups_table("fused")


def quantised_groups() -> str:
    return groups_table("quantised")


def _over_pytorch(name: str, own: list[Case], suite: str) -> list[str]:
    """Each is paired with the same baseline, so their speedups compare better than their times."""
    theirs = {case.problem: case for case in run_of(suite).cases.values() if case.user_kernel}
    gains = [case.counters["speedup"] / theirs[case.problem].counters["speedup"] for case in own]
    figures = [f"**{geometric_mean(gains):.3f}**", f"{min(gains):.3f}", f"{max(gains):.3f}"]
    return [name, f"`{theirs[own[0].problem].kernel}`", *figures]


def fused_against_pytorch() -> str:
    return markdown(
        PYTORCH_COLUMNS,
        (
            _over_pytorch(f"`{group}`", group_cases(group, "best", run="pytorch"), "pytorch")
            for group in groups_of("fused")
        ),
    )


def quantised_kinds() -> str:
    def line(group: str) -> list[str]:
        rows = group_cases(group, "best")
        shares = [row.counters["roofline"] for row in rows]
        return [
            f"`{group}`",
            str(len(rows)),
            f"{geometric_mean(row.time_us or 0 for row in rows):.1f}",
            f"{geometric_mean(row.counters['TFLOPS'] for row in rows):.0f}",
            f"{geometric_mean(shares):.0%}",
            f"{min(shares):.0%}",
        ]

    return markdown(
        ["Group", "Problems", "Time (µs)", "TFLOPS", "Share of roofline", "Lowest share"],
        map(line, groups_of("quantised_kinds")),
    )


def int4_against_pytorch() -> str:
    group = "w4_bf16_decode"
    return markdown(
        PYTORCH_COLUMNS,
        [_over_pytorch(f"`{group}`", group_cases(group, "best"), "quantised_kinds")],
    )
