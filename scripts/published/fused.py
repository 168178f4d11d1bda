"""The tables of docs/fused.md and docs/quantised.md."""

from statistics import geometric_mean

from published.data import group_cases, groups_of, groups_table, markdown, run_of
from tcbench.results import Case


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
        ["Group", "PyTorch's kernel", "`best` over it (geometric mean)", "Worst", "Best"],
        (
            _over_pytorch(f"`{group}`", group_cases(group, "best"), "fused")
            for group in groups_of("fused")
        ),
    )
