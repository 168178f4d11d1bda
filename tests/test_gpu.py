"""What only a run of the whole program on a GPU can show."""

import re
import shutil

import pytest

from conftest import ROOT

pytestmark = pytest.mark.usefixtures("gpu")


def test_every_kernel_validates_on_the_edge_suite(bench):
    run = bench("--suite=edge", "--validate-only", gpu=True, timeout=300)
    assert run.status == 0, run.stdout[-2000:]


def test_the_baseline_paired_with_itself_reads_one(bench):
    shapes = ["--shape=gemv/f16_f32/t/1024x1024", "--shape=gemv/f32/n/8192x8192"]
    rows = bench(*shapes, "--benchmark_filter=cublas", gpu=True).rows
    own = [row for row in rows if row["label"] == "vs " + row["name"].split("/")[3]]
    assert [row["speedup"] for row in own] == pytest.approx([1, 1], abs=0.01)


def test_a_cold_cache_is_slower_than_a_warm_one_and_above_the_floor(bench):
    flags = ["--shape=gemv/f16/t/1024x2048", "--benchmark_filter=best"]
    (cold,) = bench(*flags, gpu=True).rows
    (warm,) = bench(*flags, "--cache=warm", gpu=True).rows
    assert cold["roofline"] < 1
    assert cold["buffer_sets"] > warm["buffer_sets"] == 1
    assert cold["real_time"] > warm["real_time"]


def test_crashes_are_survived_and_unusual_kernels_are_timed(bench):
    flags = [f"--plugin={ROOT}/tests/plugins/unruly_gpu.cu", "--shape=gemm/f32/nn/96x80x64"]
    run = bench(*flags, "--case-timeout=3", gpu=True)
    assert run.status == 1
    rows = run.by_kernel
    assert "timed out" in rows["dies_by_hang"]["error_message"]
    assert "illegal memory access" in rows["dies_by_illegal_access"]["error_message"]
    assert "signs probe: launch" in rows["fails_to_launch"]["error_message"]
    for kernel in ("cublas", "names_no_stream", "wraps_cublas", "best"):
        assert re.fullmatch("vs cublas(lt)?", rows[kernel]["label"]), rows[kernel]
    for kernel in ("synchronises_or_exits", "uses_the_legacy_stream"):
        assert "timed with events" in rows[kernel]["label"], rows[kernel]


def test_in_process_a_lost_context_fails_the_later_cases(bench):
    chosen = "--benchmark_filter=/cublas/|illegal_access|best"
    run = bench("--shape=gemv/f16/n/64x64", chosen, "--in-process", faults=True, gpu=True)
    assert run.status == 1
    before, crashed, after = run.rows
    assert before["speedup"] > 0
    assert "illegal memory access" in crashed["error_message"]
    assert "context was lost" in after["error_message"]


@pytest.mark.parametrize("op", ["gemv", "gemm", "conv"])
def test_an_example_is_right(bench, op):
    run = bench(f"--plugin={ROOT}/examples/{op}.cu", "--validate-only", gpu=True)
    assert run.status == 0, run.stdout[-2000:]
    assert f"my_{op}" in run.by_kernel


def test_the_wrong_example_is_diagnosed(bench):
    flags = [f"--plugin={ROOT}/examples/wrong_gemm.cu", "--shape=gemm/f32/nn/101x67x131"]
    run = bench(*flags, gpu=True)
    assert run.status == 1
    assert "in the last 5 rows (96-100); all NaN" in run.by_kernel["wrong_gemm"]["error_message"]


def test_ncu_sees_only_the_profiled_call(bench):
    if not shutil.which("ncu"):
        pytest.skip("needs ncu")
    prefix = ["ncu", "--clock-control=none", "--metrics=gpu__time_duration.sum", "--nvtx"]
    flags = ["--profile", "--shape=gemm/f16/nn/256x256x256", "--benchmark_filter=wmma_naive"]
    run = bench(*flags, gpu=True, prefix=prefix)
    if "ERR_NVGPUCTRPERM" in run.stdout:
        pytest.skip("ncu may not read the counters")
    assert run.status == 0
    assert run.stdout.count("gpu__time_duration.sum") == 1
    assert re.search(r"NVTX(.*\n){1,3}.*gemm/f16/nn/wmma_naive/M:256", run.stdout)


def test_the_summary_advises_on_alignment(bench):
    run = bench("--shape=gemm/f16/nn/2048x2048x1001", "--benchmark_filter=best", gpu=True)
    found = re.search(
        r"K = 1001\. The vendor takes (\S+) us; padded to \S+K:1008, (\S+) us", run.stdout
    )
    assert float(found[2]) < float(found[1])


def test_a_gpu_that_does_not_exist(bench):
    assert bench("--device=99", gpu=True).status == 3


@pytest.mark.sanitizer
@pytest.mark.parametrize("tool", ["memcheck", "racecheck"])
def test_the_sanitizer_is_clean_on_the_edge_suite(bench, tool):
    if not shutil.which("compute-sanitizer"):
        pytest.skip("needs compute-sanitizer")
    prefix = ["compute-sanitizer", f"--tool={tool}", "--error-exitcode=9"]
    if tool == "racecheck":  # The harness's own kernels would take most of the time.
        prefix += ["--kernel-name=kns=tcbench12gem", "--kernel-name=kns=tcbench12conv"]
    flags = [
        "--suite=edge",
        "--validate-only",
        "--guard-bytes=0",
        "--benchmark_filter=-/cu(blas|dnn)",
    ]
    run = bench(*flags, gpu=True, prefix=prefix, timeout=1800)
    assert run.status == 0, run.stdout[-2000:]
    assert "SUMMARY: 0 " in run.stdout
