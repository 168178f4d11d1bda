"""The tables of docs/gemv.md, docs/gemm.md and docs/library.md."""

import json
import re
from statistics import geometric_mean, median

from published.data import (
    RESULTS,
    SPEEDUP_COLUMNS,
    case_of,
    group_cases,
    groups_of,
    groups_table,
    markdown,
    run_of,
    speedup_cells,
)
from tcbench.results import Case


def gemv_ladder() -> str:
    def line(kernel: str) -> list[str]:
        rows = [case_of(f"gemv/f16_f32/{layout}", kernel, "M:4096/K:4096") for layout in "nt"]
        times = [f"{row.time_us:.1f}" for row in rows]
        return [f"`{kernel}`", *times, *speedup_cells(group_cases("gemv_f16", kernel))]

    kernels = ["wmma_naive", "wmma_shared", "mma_splitk", "simt_splitk", "best"]
    return markdown(
        ["Kernel", "4096² `n` (µs)", "4096² `t` (µs)", *SPEEDUP_COLUMNS],
        map(line, [*kernels, "cublas", "cublaslt"]),
    )


def gemm_ladder() -> str:
    def line(kernel: str) -> list[str]:
        cells = [f"`{kernel}`"]
        for family in ("gemm/f16_f32/nn", "gemm/bf16/tn"):
            row = case_of(family, kernel, "M:4096/N:4096/K:4096")
            cells += [f"{row.counters['TFLOPS']:.0f}", f"{row.counters['speedup']:.3f}"]
        return cells

    portable = ["simt_tiled", "wmma_naive", "wmma_shared", "mma_pipelined"]
    return markdown(
        ["Kernel", "`f16_f32/nn` TFLOPS", "Speedup", "`bf16/tn` TFLOPS", "Speedup"],
        map(line, [*portable, "wgmma_tma", "wgmma_persistent", "best", "cublas", "cublaslt"]),
    )


def gemm_specialists() -> str:
    def line(kernel: str, suite: str, family: str, sizes: str) -> list[str]:
        own, general = (
            case_of(f"gemm/{family}", name, sizes, suite) for name in (kernel, "wgmma_persistent")
        )
        figures = [own.time_us, general.time_us, own.counters["baseline_us"]]
        return [f"`{kernel}`", f"`{family}/{sizes}`", *(f"{time:.1f}" for time in figures)]

    return markdown(
        ["Specialist", "Problem", "Its time (µs)", "Rung 6 (µs)", "Vendor (µs)"],
        [
            line("mma_skinny", "headline", "bf16/tn", "M:4096/N:4/K:4096"),
            line("wgmma_skinny", "headline", "bf16/tn", "M:4096/N:64/K:4096"),
            line("wgmma_small_k", "headline", "f16_f32/nn", "M:10000/N:10000/K:100"),
            line("wgmma_split_k", "quick", "f16/nt", "M:256/N:256/K:16384"),
            line("mma_unaligned", "quick", "f16/nn", "M:8191/N:24/K:8191"),
            line("mma_shifted", "quick", "f16/nn", "M:8191/N:24/K:8191"),
        ],
    )


def random_gemms() -> str:
    def is_aligned(row: Case) -> bool:
        return all(int(size) % 8 == 0 for size in re.findall(r"[MNK]:(\d+)", row.name))

    rows = list(run_of("random").cases.values())
    parts = {
        "All": rows,
        "Sizes in multiples of 8": [row for row in rows if is_aligned(row)],
        "The others": [row for row in rows if not is_aligned(row)],
    }
    return markdown(
        ["Random GEMMs", "Problems", *SPEEDUP_COLUMNS],
        ([name, str(len(part)), *speedup_cells(part)] for name, part in parts.items()),
    )


def model_groups() -> str:
    return groups_table("models")


def unseen_groups() -> str:
    """Both kernels are paired with the same baseline, so their speedups compare."""

    def line(group: str) -> list[str]:
        best, tuned = (group_cases(group, kernel, run="unseen") for kernel in ("best", "tuned"))
        gains = [
            raced.counters["speedup"] / own.counters["speedup"]
            for own, raced in zip(best, tuned, strict=True)
        ]
        cells = [*speedup_cells(best)[:3], f"{geometric_mean(gains):.3f}"]
        return [f"`{group}`", str(len(best)), *cells]

    return markdown(
        ["Group", "Problems", *SPEEDUP_COLUMNS[:3], "`tuned` over `best`"],
        map(line, groups_of("unseen")),
    )


def sustained_load() -> str:
    def line(group: str) -> list[str]:
        rows = group_cases(group, "best", run="sustained")
        metered = [row.counters for row in rows if "baseline_watts" in row.counters]
        watts = [
            f"{median(row[name] for row in metered):.0f}" for name in ("watts", "baseline_watts")
        ]
        noise = median(row.counters["noise"] for row in rows)
        return [f"`{group}`", str(len(rows)), *speedup_cells(rows)[:3], f"{noise:.0%}", *watts]

    return markdown(
        ["Group", "Problems", *SPEEDUP_COLUMNS[:3], "Noise", "Watts", "Vendor's watts"],
        map(line, ["square", "training_bf16"]),
    )


def host_cost() -> str:
    rows = json.loads((RESULTS / "host_cost.json").read_text("utf-8"))["benchmarks"]
    times = {"/".join(row["name"].split("/")[:2]): f"{row['real_time']:.1f}" for row in rows}
    return markdown(
        ["Call", "tcbench (µs)", "`cublasGemmEx` (µs)"],
        [
            ["A shape not seen before", times["new_shape/tcbench"], times["new_shape/cublas"]],
            ["The same shape again", times["same_shape/tcbench"], times["same_shape/cublas"]],
            ["With a repacking, in a given workspace", times["workspace/given"], ""],
            ["The same with no workspace given", times["workspace/pooled"], ""],
        ],
    )
