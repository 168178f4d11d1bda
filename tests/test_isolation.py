"""Crashes, hangs, signals, full disks and --resume, on the CPU."""

import json
import os
import signal
import subprocess
import time

import pytest

from conftest import BUILD, ROOT

UNRULY = f"--plugin={ROOT}/tests/plugins/unruly_cpu.cpp"
SHAPE = "--shape=gemm/f32/nn/40x36x24"
SOME = ["--device=cpu", *(f"--shape=gemv/f32/n/{m}x32" for m in range(1, 7))]
HANGS = [UNRULY, SHAPE, "--device=cpu", "--benchmark_filter=naive|dies_by_hang|best"]


def start_until_hung(out):
    """Returns once the first row is written, so that the second kernel is about to hang."""
    command = [BUILD / "bench", *HANGS, f"--benchmark_out={out}"]
    process = subprocess.Popen(
        command,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    )
    while not (out.exists() and "run_name" in out.read_text()):
        assert process.poll() is None
        time.sleep(0.02)
    return process


@pytest.mark.parametrize("repetitions", [1, 3])
def test_each_death_is_an_error_row_and_the_rest_still_run(bench, repetitions):
    chosen = "--benchmark_filter=naive|dies_(by_[^h]|later)|best"
    run = bench(UNRULY, SHAPE, chosen, f"--benchmark_repetitions={repetitions}")
    assert run.status == 1
    assert "unfinished" not in run.json
    rows = run.by_kernel
    for kernel, cause in {
        "dies_by_abort": "signal 6 (Aborted), during the signs probe",
        "dies_by_exit": "exited with status 0",
        "dies_by_segfault": "signal 11",
        "dies_by_throwing_an_int": "signal 6",
        "dies_later": "signal 6",
    }.items():
        assert cause in rows[kernel]["error_message"]
    assert "speedup" in rows["naive"]
    assert "speedup" in rows["best"]


def test_a_hang_is_an_error_row_and_the_next_case_still_runs(bench):
    run = bench(*HANGS, "--case-timeout=1")
    assert run.status == 1
    assert "timed out after 1 s" in run.by_kernel["dies_by_hang"]["error_message"]
    assert list(run.by_kernel) == ["naive", "dies_by_hang", "best"]


def test_a_kernels_output_stays_out_of_the_json(bench):
    run = bench(UNRULY, SHAPE, "--benchmark_filter=prints", "--benchmark_format=json")
    assert len(json.loads(run.stdout)["benchmarks"]) == 1
    assert "chatter" in run.stderr


def test_in_process_gives_the_same_rows(bench):
    names = [row["name"] for row in bench(*SOME).rows]
    assert [row["name"] for row in bench(*SOME, "--in-process").rows] == names


@pytest.mark.parametrize(
    ("send", "number"),
    [(os.killpg, signal.SIGINT), (os.kill, signal.SIGTERM), (os.kill, signal.SIGKILL)],
)
def test_a_signal_leaves_valid_json_and_resume_carries_on(bench, tmp_path, send, number):
    out = tmp_path / "run.json"
    process = start_until_hung(out)
    send(process.pid, number)
    assert process.wait() == -number
    before = json.loads(out.read_text())
    assert before["unfinished"]
    assert len(before["benchmarks"]) == 1

    run = bench(*HANGS, "--case-timeout=0.5", "--resume")
    assert run.status == 1
    assert "unfinished" not in run.json
    assert list(run.by_kernel) == ["naive", "dies_by_hang", "best"]
    assert run.rows[0] == before["benchmarks"][0]
    assert [row["family_index"] for row in run.rows] == [0, 1, 2]


def test_no_worker_outlives_the_run(tmp_path):
    process = start_until_hung(tmp_path / "run.json")
    command = ["pgrep", "--pgroup", str(process.pid), "--runstates", "R,S,D"]
    assert len(subprocess.check_output(command).split()) == 2
    process.kill()
    process.wait()
    while subprocess.run(command, check=False).returncode == 0:
        time.sleep(0.02)
    # Had the worker lived on, its kernel would have woken and said so.
    assert "awake" not in process.stderr.read()


def test_a_full_disk_keeps_the_rows_that_fit(bench):
    full = bench(*SOME, prefix=["prlimit", "--fsize=5000"])
    assert full.status == 2
    assert "cannot write" in full.stderr
    kept = full.rows
    assert 0 < len(kept) < 12

    still_full = bench(*SOME, "--resume", prefix=["prlimit", "--fsize=1000"])
    assert still_full.status == 2
    assert still_full.rows == kept
    assert [path.name for path in full.out.parent.iterdir()] == ["run.json"]

    run = bench(*SOME, "--resume")
    assert (run.status, len(run.rows), run.rows[: len(kept)]) == (0, 12, kept)


def test_resuming_a_finished_run_changes_nothing_and_keeps_its_status(bench):
    flags = [UNRULY, SHAPE, "--benchmark_filter=wrong_tile|best", "--benchmark_repetitions=2"]
    first = bench(*flags, "--resume").json
    again = bench(*flags, "--resume")
    assert (again.status, again.json) == (1, first)
    assert "1 right, 1 wrong" in again.stdout


def test_resume_reads_a_file_that_another_tool_rewrote(bench):
    run = bench(*SOME)
    document = run.json
    del document["benchmarks"][3:]
    run.out.write_text(json.dumps(document, sort_keys=True))
    assert len(bench(*SOME, f"--resume={run.out}").rows) == 12


@pytest.mark.parametrize(
    ("damage", "flag", "cause"),
    [
        (lambda text: text, "--seed=2", "its seed is '1'"),
        (lambda text: text, "--validate-only", "validate_only"),
        (lambda text: text, "--load=sustained", "its load is 'burst'"),
        (lambda text: text[:2000], "--seed=1", "ends too soon"),
        (lambda _: '{"context": {}, "benchmarks": []}', "--seed=1", "tcbench_format"),
    ],
)
def test_resume_refuses_another_run_and_leaves_its_file_alone(bench, damage, flag, cause):
    out = bench(*SOME).out
    text = damage(out.read_text())
    out.write_text(text)
    run = bench(*SOME, flag, "--resume")
    assert run.status == 2
    assert cause in run.stderr
    assert out.read_text() == text


def test_an_unfinished_run_is_neither_merged_nor_taken_as_a_base(bench, tmp_path):
    out = str(bench(*SOME, "--shard=0/1", prefix=["prlimit", "--fsize=5000"]).out)
    for script in (["merge.py", out, "--out", tmp_path / "all.json"], ["compare.py", out, out]):
        command = [ROOT / "scripts" / script[0], *script[1:]]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        assert done.returncode == 2
        assert "unfinished" in done.stderr
