"""The figures of an accuracy study: error against K, and error against speed."""

import math
import re
from dataclasses import dataclass

from tcbench.chart import ERROR, Chart, Series
from tcbench.results import Case, Run

DISTRIBUTIONS = ("gaussian", "positive", "wide")
TYPICAL_DEPTH = 4096
_PROBLEM = re.compile(r"gemm/([^/]+)/(\w+/M:\d+/N:\d+)/K:(\d{1,18})(?:/data:(positive|wide))?")


@dataclass
class Measurement:
    types: str
    data: str
    depth: int
    case: Case

    @property
    def error(self) -> float:
        return self.case.counters["error"]


def study_of(run: Run) -> list[Measurement]:
    """The cases of the one layout, M and N that has most, if some have other data than Gaussian."""
    by_sides: dict[str, list[Measurement]] = {}
    for case in run.cases.values():
        found = _PROBLEM.fullmatch(case.problem)
        if found and case.counters.get("error") and int(found[3]) > 0:
            own = Measurement(found[1], found[4] or "gaussian", int(found[3]), case)
            by_sides.setdefault(found[2], []).append(own)
    studies = [own for own in by_sides.values() if any(m.data != "gaussian" for m in own)]
    largest: list[Measurement] = max(studies, key=len) if studies else []
    return sorted(largest, key=lambda own: own.depth)


def leaders(study: list[Measurement], types: str) -> list[tuple[str, list[Measurement]]]:
    """`best`, then the first vendor path that has these types."""
    own = [m for m in study if m.types == types]
    vendor = min((m.case.kernel for m in own if m.case.is_baseline), default="")
    return [(kernel, [m for m in own if m.case.kernel == kernel]) for kernel in ("best", vendor)]


def _types_in(study: list[Measurement]) -> list[str]:
    return list(dict.fromkeys(m.types for m in study))


def types_chart(study: list[Measurement], data: str) -> Chart:
    series = [
        Series(f"{types}, {kernel}", types, style, points=points)
        for types in _types_in(study)
        for style, (kernel, own) in enumerate(leaders(study, types))
        if (points := [(float(m.depth), m.error) for m in own if m.data == data])
    ]
    return Chart(f"accuracy-{data}", f"Error by K on {data} data", "K (elements)", ERROR, series)


def kernels_chart(study: list[Measurement], types: str) -> Chart:
    own = [m for m in study if m.types == types]
    series = [
        Series(kernel if data == "gaussian" else "", kernel, style, points=points)
        for kernel in sorted({m.case.kernel for m in own})
        for style, data in enumerate(DISTRIBUTIONS)
        if (
            points := [
                (float(m.depth), m.error) for m in own if (m.case.kernel, m.data) == (kernel, data)
            ]
        )
    ]
    title = f"{types}: error by K on gaussian (solid), positive (dashed) and wide (dotted) data"
    return Chart(f"accuracy-{types}", title, "K (elements)", ERROR, series)


def speed_chart(study: list[Measurement]) -> Chart:
    timed = [m for m in study if m.case.counters.get("TFLOPS")]
    depth = min((m.depth for m in timed), key=lambda k: abs(math.log(k / TYPICAL_DEPTH)), default=0)
    series = [
        Series(f"{types}, {kernel}", types, style, "points", points)
        for types in _types_in(timed)
        for style, (kernel, own) in enumerate(leaders(timed, types))
        if (points := [(m.case.counters["TFLOPS"], m.error) for m in own if m.depth == depth])
    ]
    return Chart(
        "accuracy-speed", f"Error against speed at K = {depth}", "rate (TFLOPS)", ERROR, series
    )


def accuracy_charts(runs: list[Run]) -> list[Chart]:
    """Of the last run that holds a study."""
    study = next(filter(None, map(study_of, reversed(runs))), [])
    charts = [
        speed_chart(study),
        *(types_chart(study, data) for data in DISTRIBUTIONS),
        *(kernels_chart(study, types) for types in _types_in(study)),
    ]
    return [chart for chart in charts if chart.series]
