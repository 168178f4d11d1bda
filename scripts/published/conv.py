"""The tables of docs/conv.md."""

import re

from published.data import (
    SPEEDUP_COLUMNS,
    case_of,
    groups_of,
    groups_table,
    markdown,
    run_of,
    speedup_cells,
)
from tcbench.results import Case


def _layers(group: str) -> list[str]:
    """The dimensions of a headline group's problems, without the batch."""
    return [dimensions.partition("/")[2] for _, dimensions in groups_of("headline")[group]]


def _swept(family: str, batch: int, layer: str) -> Case:
    return case_of(f"conv/{family}", "best", f"N:{batch}/{layer}", "sweep")


def _time_and_speedup(case: Case) -> str:
    return f"{case.time_us:.0f} ({case.counters['speedup']:.2f}×)"


def _described(layer: str) -> str:
    channels, side, _, filters, rows, cols, *_, stride = re.findall(r"\d+", layer)
    text = f"{channels}→{filters}, {side}², {rows}×{cols}"
    return text if stride == "1" else f"{text}, stride {stride}"


def lenet_paths() -> str:
    problems = groups_of("headline")["lenet_f32"] + groups_of("headline")["lenet_tensor"]

    def line(kernel: str) -> list[str]:
        cases = (
            run_of("headline").cases.get(f"{family}/{kernel}/{sizes}/manual_time")
            for family, sizes in problems
        )
        return [f"`{kernel}`", *(f"{case.time_us:.0f}" if case else "" for case in cases)]

    kernels = ["direct", "unroll_cublas", "unroll_wmma", "fused_f32", "implicit_wgmma"]
    return markdown(
        ["Kernel", "`f32`, first", "`f32`, second", "`f32_as_f16`, first", "`f32_as_f16`, second"],
        map(line, [*kernels, "simt_few_channels", "mma_few_channels", "best", "cudnn"]),
    )


def lenet_best_case() -> str:
    cases = [_swept("f16/nhwc", 5000, layer) for layer in _layers("lenet_f32")]
    return markdown(
        ["`f16/nhwc`, batch 5000 (µs)", "First layer", "Second layer"],
        [
            ["cuDNN", *(f"{case.counters['baseline_us']:.0f}" for case in cases)],
            ["`best`", *map(_time_and_speedup, cases)],
        ],
    )


def _by_batch(families: list[str], layers: list[str], batches: list[int]) -> str:
    return markdown(
        ["Layer", "Types", *(f"N = {batch}" for batch in batches)],
        (
            [
                _described(layer),
                f"`{family}`",
                *(_time_and_speedup(_swept(family, batch, layer)) for batch in batches),
            ]
            for family in families
            for layer in layers
        ),
    )


def lenet_batches() -> str:
    return _by_batch(
        ["f32/nchw", "f32_as_f16/nchw"], _layers("lenet_f32"), [100, 1000, 5000, 10000]
    )


def resnet_batches() -> str:
    return _by_batch(["f32/nchw", "f32/chwn", "f16/nhwc"], _layers("resnet_f32"), [32, 64, 96, 128])


def resnet50_layers() -> str:
    layers = [
        case.dimensions.removeprefix("N:128/")
        for case in run_of("sweep").cases.values()
        if case.problem.startswith("conv/f16/nhwc/N:128/")
    ]
    families = ["f32/nchw", "f16/nhwc"]
    return markdown(
        ["Layer", *(f"`{family}`" for family in families)],
        (
            [
                _described(layer),
                *(_time_and_speedup(_swept(family, 128, layer)) for family in families),
            ]
            for layer in layers
            if layer not in _layers("resnet_f32")
        ),
    )


def layer_groups() -> str:
    return groups_table("layers")


def random_layers() -> str:
    def line(name: str, run: str) -> list[str]:
        rows = list(run_of(run).cases.values())
        theirs = sum(row.counters["baseline_us"] for row in rows)
        total = theirs / sum(row.time_us or 0 for row in rows)
        losses = sum(row.counters["speedup"] < 1 for row in rows)
        return [name, str(len(rows)), *speedup_cells(rows), str(losses), f"{total:.3f}"]

    return markdown(
        ["Draw", "Layers", *SPEEDUP_COLUMNS, "Under 1", "Speedup in total time"],
        [line("The suite", "random_layers"), line("The other seed", "unseen_layers")],
    )
