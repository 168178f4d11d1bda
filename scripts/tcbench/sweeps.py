"""Finds the sweeps in a run, by its names alone, and charts rate against size."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from tcbench.chart import CEILING, VENDOR, Chart, Series
from tcbench.samples import Sample, by_kernel_and_run, rate_of

FEWEST_SIZES = 4
_SIZE = re.compile(r"(?:(\w+):)?([1-9][0-9]{0,17})")


@dataclass(frozen=True, order=True)
class Sweep:
    family: str
    axis: str
    fixed: str


def _sweeps_through(sample: Sample) -> Iterator[tuple[Sweep, int]]:
    case = sample.case
    parts = case.dimensions.split("/")
    sizes = {i: found for i, part in enumerate(parts) if (found := _SIZE.fullmatch(part))}

    def without(*dropped: int) -> str:
        return " ".join(part for i, part in enumerate(parts) if i not in dropped)

    for i, found in sizes.items():
        yield Sweep(case.family, found[1] or f"argument {i + 1}", without(i)), int(found[2])
    if len(sizes) > 1 and len({found[2] for found in sizes.values()}) == 1:
        axis = " = ".join(found[1] or f"argument {i + 1}" for i, found in sizes.items())
        yield Sweep(case.family, axis, without(*sizes)), int(next(iter(sizes.values()))[2])


def _chart(sweep: Sweep, members: list[tuple[int, Sample]]) -> Chart:
    size_of = {id(sample): size for size, sample in members}
    samples = [sample for _, sample in sorted(members, key=lambda member: member[0])]
    counter, y_label = rate_of(samples)
    series = []
    limits: dict[tuple[str, int], tuple[str, dict[float, float]]] = {}
    with_vendor = {sample.run for sample in samples if sample.case.is_baseline}
    for label, kernel, style, own in by_kernel_and_run(samples):
        series.append(
            Series(label, kernel, style, points=[(size_of[id(s)], s.value(counter)) for s in own])
        )
        # Any row tells where the vendor and the ceiling are.
        for name, ratio in ((VENDOR, "speedup"), (CEILING, "roofline")):
            for sample in own:
                is_drawn = name == VENDOR and sample.run in with_vendor
                if counter != "time" and sample.has(ratio) and not is_drawn:
                    _, points = limits.setdefault(
                        (name, style), (name + label.removeprefix(kernel), {})
                    )
                    points[size_of[id(sample)]] = sample.value(counter) / sample.value(ratio)
    for (name, style), (label, points) in limits.items():
        series.append(Series(label, name, style, points=sorted(points.items())))

    fixed = sweep.fixed.replace(" pad:0x0", "").replace(" stride:1x1", "").replace(":", "=")
    title = f"{sweep.family or 'Time'} by {sweep.axis}" + (f", at {fixed}" if fixed else "")
    unit = "images" if sweep.family.startswith("conv") and sweep.axis == "N" else "elements"
    x_label = f"{sweep.axis} ({unit})" if sweep.family else sweep.axis
    name = f"sweep {sweep.family} {sweep.axis} {fixed}"
    values = [y for line in series for _, y in line.points]
    # A linear axis shows small leads better, but only a logarithmic one shows a whole ladder.
    log_y = len({line.kernel for line in series}) > 5 or (
        counter == "time" and max(values) > 30 * min(values)
    )
    return Chart(name, title, x_label, y_label, series, log_y=log_y)


def sweep_charts(samples: list[Sample]) -> list[Chart]:
    """The longest first."""
    members: dict[Sweep, list[tuple[int, Sample]]] = {}
    for sample in samples:
        for sweep, size in _sweeps_through(sample):
            members.setdefault(sweep, []).append((size, sample))
    lengths = {sweep: len({size for size, _ in own}) for sweep, own in members.items()}
    found = sorted((-length, sweep) for sweep, length in lengths.items() if length >= FEWEST_SIZES)
    return [_chart(sweep, members[sweep]) for _, sweep in found]
