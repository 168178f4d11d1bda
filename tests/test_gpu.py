"""What only a run of the whole program on a GPU can show."""

import re
import shutil
import subprocess

import pytest

from conftest import BUILD, ROOT

pytestmark = pytest.mark.usefixtures("gpu")

RACECHECKED = [
    f"tcbench{len(name)}{name}"
    for name in ("gemv_kernels", "gemm_kernels", "conv_kernels", "quantised_kernels", "pipeline")
]


def test_every_kernel_validates_on_the_edge_suite(bench):
    run = bench("--suite=edge", "--validate-only", gpu=True)
    assert run.status == 0, run.stdout[-2000:]


def test_the_winning_vendor_algorithms_are_named(bench):
    shapes = ["--shape=gemm/bf16/tn/512x512x512", "--shape=conv/f16/nhwc/8x64x28x28x64x3x3"]
    run = bench(*shapes, "--benchmark_filter=cublaslt|cudnn", gpu=True)
    for row in run.rows:
        assert re.match(r"(algo|eng)\d+", row["algorithm"])
        assert row["algorithm"] in run.stdout
    assert run.rows


def test_a_cold_cache_rotates_over_buffer_sets_and_a_warm_one_does_not(bench):
    flags = ["--shape=gemv/f16/t/1024x2048", "--benchmark_filter=best"]
    (cold,) = bench(*flags, gpu=True).rows
    (warm,) = bench(*flags, "--cache=warm", gpu=True).rows
    assert cold["buffer_sets"] > warm["buffer_sets"] == 1


def test_a_sustained_load_has_watts_and_joules(bench):
    flags = ["--shape=gemm/f16/tn/2048x2048x2048", "--benchmark_filter=best", "--load=sustained"]
    (row,) = bench(*flags, gpu=True).rows
    if "no power reading" in row["label"]:
        pytest.skip("needs NVML's energy counter")
    assert 20 < row["watts"] < 2000
    assert row["joules"] == pytest.approx(row["watts"] * row["real_time"] * 1e-6, rel=0.01)
    assert row["baseline_joules"] > 0


@pytest.mark.parametrize("kind", ["", "-conv"], ids=["gemm", "conv"])
def test_the_tuner_measures_what_it_can_then_judge(kind):
    measured = subprocess.run(
        [BUILD / "tuner", f"measure{kind}", "1", "1"], capture_output=True, check=False
    )
    if b"needs sm_90" in measured.stderr:
        pytest.skip("needs sm_90")
    assert b"all: " in subprocess.check_output(
        [BUILD / "tuner", f"judge{kind}"], input=measured.stdout
    )


@pytest.mark.parametrize(
    "flags",
    [
        ["--shape=gemv/bf16_f32/t/4096x4096"],
        ["--shape=gemv/bf16_f32/t/512x1024", "--cache=warm"],
    ],
)
def test_unsound_kernels_fail_with_their_cause_and_sound_ones_pass(bench, flags):
    run = bench(f"--plugin={ROOT}/tests/plugins/unsound_gemv.cu", *flags, gpu=True)
    if run.json["context"]["compute_capability"] != "9.0":
        pytest.skip("needs sm_90's dependent launch")
    rows = run.by_kernel
    for kernel, cause in {
        "clears_early": "before the previous kernel has finished",
        "fetches_early": "before the previous kernel has finished",
        "never_waits": "before the previous kernel has finished",
        "never_waits_uncaptured": "before the previous kernel has finished",
        "keeps_weights": "it keeps the pointer to A",
        "rare_slip": "a race",
        "reads_ahead": "past the end of A",
    }.items():
        assert cause in rows[f"unsound_{kernel}"]["error_message"]
    for kernel, facts in {
        "atomics": ["not deterministic"],
        "dependent": [],
        "persisting": ["leaves a persisting-L2 window"],
        "unless_it_inherits": [],
        "vendor": ["calls cuBLAS"],
    }.items():
        stated = rows[f"sound_{kernel}"]["label"].split(", ")[1:]
        assert [fact for fact in stated if not re.match("warm|not capturable", fact)] == facts


def test_stray_accesses_are_caught_with_no_sanitizer(bench):
    chosen = "--benchmark_filter=far_write|over_read|under_read"
    run = bench("--shape=gemm/f32/nn/24x16x20", chosen, faults=True, gpu=True)
    assert ["illegal memory access" in row["error_message"] for row in run.rows] == [True] * 3


def test_crashes_are_survived_and_unusual_kernels_are_timed(bench):
    flags = [f"--plugin={ROOT}/tests/plugins/unruly_gpu.cu", "--shape=gemm/f32/nn/96x80x64"]
    run = bench(*flags, "--case-timeout=3", gpu=True)
    assert run.status == 1
    rows = run.by_kernel
    assert "timed out" in rows["dies_by_hang"]["error_message"]
    assert "illegal memory access" in rows["dies_by_illegal_access"]["error_message"]
    assert "signs probe: launch" in rows["fails_to_launch"]["error_message"]
    for kernel in ("cublas", "names_no_stream", "wraps_cublas", "best"):
        assert re.fullmatch("vs cublas(lt)?(, calls cuBLAS)?", rows[kernel]["label"]), rows[kernel]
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


@pytest.mark.parametrize(
    "op", ["gemv", "gemm", "conv", "sweep", "batched", "grouped", "fused", "four_bits"]
)
def test_an_example_is_right(bench, op):
    run = bench(f"--plugin={ROOT}/examples/{op}.cu", "--validate-only", gpu=True)
    assert run.status == 0, run.stdout[-2000:]
    assert {row.get("user_kernel") for row in run.rows} == {f"my_{op}", None}


def test_the_wrong_example_is_diagnosed(bench):
    flags = [f"--plugin={ROOT}/examples/wrong_gemm.cu", "--shape=gemm/f32/nn/101x67x131"]
    run = bench(*flags, gpu=True)
    assert run.status == 1
    assert "in the last 5 rows (96-100); all NaN" in run.by_kernel["wrong_gemm"]["error_message"]


def test_a_profile_with_no_guards_takes_an_empty_workspace(bench):
    flags = ["--shape=gemm/f16/nn/64x64x64", "--benchmark_filter=wmma_naive"]
    assert bench(*flags, "--profile", "--guard-bytes=0", gpu=True).status == 0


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


def test_a_run_under_ncu_says_that_its_times_mean_nothing(bench):
    if not shutil.which("ncu"):
        pytest.skip("needs ncu")
    flags = ["--shape=gemv/f32/n/64x64", "--benchmark_filter=best", "--in-process"]
    run = bench(*flags, gpu=True, prefix=["ncu", "--clock-control=none", "--kernel-name=none"])
    assert "under ncu: its times mean nothing" in run.rows[0]["label"]


def test_the_summary_advises_on_alignment(bench):
    run = bench("--shape=gemm/f16/nn/2048x2048x1001", "--benchmark_filter=best", gpu=True)
    advice = r"K = 1001\. The vendor takes [\d.]+ us; padded to \S+K:1008, [\d.]+ us"
    assert re.search(advice, run.stdout)


def test_a_gpu_that_does_not_exist(bench):
    assert bench("--device=99", gpu=True).status == 3


def require_a_working_filter(bench, prefix):
    """One that matches nothing would report no hazard either."""
    program = (BUILD / "bench").read_bytes()
    for namespace in RACECHECKED:
        assert f"_ZN7{namespace}".encode() in program
    flags = ["--shape=gemm/f32/nn/8x8x8", "--profile", "--benchmark_filter=fine_racy"]
    assert "Race reported" in bench(*flags, faults=True, gpu=True, prefix=prefix).stdout


@pytest.mark.sanitizer
@pytest.mark.parametrize("tool", ["memcheck", "racecheck"])
def test_the_sanitizer_is_clean_on_the_edge_suite(bench, tool):
    if not shutil.which("compute-sanitizer"):
        pytest.skip("needs compute-sanitizer")
    prefix = ["compute-sanitizer", f"--tool={tool}", "--error-exitcode=9"]
    if tool == "racecheck":  # The harness's own kernels would take most of the time.
        prefix += [f"--kernel-name=kns={namespace}" for namespace in RACECHECKED]
        require_a_working_filter(bench, prefix)
    # One call of each case shows every address that it touches.
    flags = ["--suite=edge", "--profile", "--cache=warm", "--guard-bytes=0"]
    flags.append("--benchmark_filter=-/cu(blas|dnn)")
    run = bench(*flags, gpu=True, prefix=prefix)
    assert run.status == 0, run.stdout[-2000:]
    assert "SUMMARY: 0 " in run.stdout
