"""How often the gate is right, over all ordered pairs of separate runs of one binary."""

from dataclasses import dataclass, replace
from itertools import permutations
from statistics import median

from published.data import RESULTS, markdown
from tcbench.gate import Comparison, Rules, Verdict, compare
from tcbench.results import Run, read_tcbench_run


def _as_best(run: Run, kernel: str) -> Run:
    """The rows of `kernel`, under the name of `best`."""
    cases = [
        replace(case, name=name.replace(f"/{kernel}/", "/best/"))
        for name, case in run.cases.items()
        if case.kernel == kernel
    ]
    return replace(run, cases={case.name: case for case in cases})


@dataclass
class Study:
    unchanged: list[Comparison]
    slowed: list[Comparison]


def study() -> Study:
    runs = [read_tcbench_run(path) for path in sorted((RESULTS / "gate").glob("run-*.json"))]

    def pairs(kernel: str) -> list[Comparison]:
        return [
            compare(_as_best(base, "best"), _as_best(new, kernel), Rules())
            for base, new in permutations(runs, 2)
        ]

    return Study(pairs("best"), pairs("fine_slowed"))


def gate_study() -> str:
    def line(name: str, comparisons: list[Comparison]) -> list[str]:
        findings = [finding for comparison in comparisons for finding in comparison.findings]
        changes = [finding.slowdown - 1 for finding in findings if finding.slowdown]
        return [
            name,
            f"{sum(not comparison.passed for comparison in comparisons)} of {len(comparisons)}",
            f"{sum(finding.verdict is Verdict.SLOWER for finding in findings)} of {len(findings)}",
            *(f"{change(changes):+.1%}" for change in (min, median, max)),
        ]

    result = study()
    return markdown(
        ["New run", "Pairs that fail", "Rows called slower", "Least change", "Median", "Largest"],
        [line("The same kernel", result.unchanged), line("Made 5% slower", result.slowed)],
    )
