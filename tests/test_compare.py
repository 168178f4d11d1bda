"""The regression gate."""

import codecs
import json
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from runs import aggregate, failed, name_of, row, script, write_run

HOSTILE = "a|b <img src=x onerror=alert(1)> `c` [d](e) *f* & \x1b[31m\x00\n# ]]>"
OTHER = row(size=8)


@pytest.fixture
def compare(tmp_path):
    def run(base, new, *flags, **context):
        files = write_run(tmp_path / "a.json", base), write_run(tmp_path / "b.json", new, **context)
        return script("compare.py", *files, *flags)

    return run


@pytest.mark.parametrize(
    ("new", "verdict", "status"),
    [
        (row(102, 110), "unchanged", 0),
        (row(105, 110), "slower", 1),
        (row(120, 125), "slower", 1),  # On a slower machine too,
        (row(92, 96), "slower", 1),  # and on a faster one.
        (row(90, 110), "faster", 0),
        (row(114, 125.4), "drift", 0),
        (row(101, 104.5), "baseline moved", 0),
        (row(100, 130), "baseline moved", 0),
        (row(105, 110, noise=0.08), "too noisy", 0),
        (row(100, 110, noise=0.08), "too noisy", 0),
        (row(130, 110, noise=0.08), "slower", 1),
        (row(error=1e-3), "less accurate", 0),
        (row(105, 110, speedup=None), "slower", 1),
        (row(real_time=0.1, time_unit="ms"), "unchanged", 0),
        (row(real_time=105e3, time_unit="ns", speedup=None), "slower", 1),
        (failed(), "newly wrong", 1),
    ],
)
def test_verdicts(compare, new, verdict, status):
    done = compare([row()], [new])
    assert done.returncode == status
    assert f": 1 {verdict} (" in done.stdout


def test_noise_comes_with_advice(compare):
    assert "--benchmark_repetitions" in compare([row()], [row(noise=0.1)]).stdout


def test_a_new_vendor_library_is_named_and_no_kernel_is_blamed(compare):
    base = [row(), row(110, 110, "cublas"), row(120, 110, "cublaslt")]
    new = [row(95, 88), row(88, 88, "cublas"), row(140, 88, "cublaslt")]
    done = compare(base, new, cublas_version="14.0.0")
    assert done.returncode == 0
    assert "3 baseline moved" in done.stdout
    assert "cublas_version changed from 13.1.0 to 14.0.0" in done.stdout


@pytest.mark.parametrize(
    ("threshold", "status"), [("6%", 0), ("6", 0), ("0.06", 0), ("4%", 1), ("-1", 2), ("nan", 2)]
)
def test_the_threshold(compare, threshold, status):
    assert compare([row()], [row(105)], f"--threshold={threshold}").returncode == status


def test_rows_that_come_and_go(compare):
    assert compare([row(), OTHER], [OTHER]).returncode == 1
    allowed = compare([row(), OTHER], [OTHER], "--allow-missing")
    assert (allowed.returncode, allowed.stdout.count("missing")) == (0, 1)
    assert "1 missing" in allowed.stdout
    assert compare([OTHER], [OTHER, failed()]).returncode == 1
    assert compare([failed()], [failed()]).returncode == 0
    done = compare([failed(size=8)], [OTHER, row()])
    assert (done.returncode, done.stdout.count("1 fixed, 1 new")) == (0, 1)


def test_the_worst_comes_first(compare):
    new = [row(80, size=1), row(110, size=2), row(150, size=3), failed(size=4)]
    lines = compare([row(size=size) for size in (1, 2, 3, 4)], new).stdout.splitlines()
    assert [line.partition("/M:")[2][0] for line in lines[1:5]] == list("4321")


def test_repetitions_count_as_their_median_and_their_scatter_as_noise(compare):
    assert compare([row()], [row(105), row(105.1), row(104.9)]).returncode == 1
    done = compare([row()], [row(80), row(105), row(130), aggregate("cv", time=0.2)])
    assert (done.returncode, done.stdout.count("1 too noisy")) == (0, 1)


def test_aggregates_alone(compare):
    def aggregates(median, deviation):
        scatter = aggregate("stddev", time=1, speedup=deviation)
        return [aggregate("mean", time=300), aggregate("median", time=median), scatter]

    assert "1 unchanged" in compare([row()], aggregates(100, 0.001)).stdout
    assert "1 slower" in compare([row()], aggregates(106, 0.001)).stdout
    assert "1 too noisy" in compare([row()], aggregates(106, 0.2)).stdout


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_byte_order_mark_and_crlf(tmp_path, encoding):
    base, new = write_run(tmp_path / "a.json", [row()]), tmp_path / "b.json"
    new.write_bytes(codecs.encode(base.read_text().replace("\n", "\r\n"), encoding))
    assert script("compare.py", base, new).returncode == 0


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is empty"),
        ('{"context": {"date', "truncated"),
        ("name,time\n", "not JSON"),
        ("[1]", "not Google Benchmark JSON"),
        ('{"benchmarks": []}', "holds no benchmarks"),
        ('{"benchmarks": [7]}', "has no name"),
        ('{"benchmarks": [{"name": "a", "real_time": 1}]}', "not written by tcbench"),
        ('{"benchmarks": [{"name": "a", "real_time": "1"}]}', "not a number"),
        ('{"benchmarks": [{"name": "a", "real_time": NaN}]}', "no valid real_time"),
        ('{"benchmarks": [{"name": "a", "real_time": 1, "time_unit": "h"}]}', "time unit"),
    ],
)
def test_a_bad_file_is_named(tmp_path, text, cause):
    (tmp_path / "bad.json").write_text(text)
    done = script("compare.py", write_run(tmp_path / "a.json", [row()]), tmp_path / "bad.json")
    assert done.returncode == 2
    assert "bad.json" in done.stderr
    assert cause in done.stderr


@pytest.mark.parametrize(
    ("new", "context", "cause"),
    [
        (OTHER, {}, "no rows in common"),
        (row(), {"device_name": "NVIDIA H200"}, "another GPU model"),
        (row(), {"cache": "warm"}, "another cache mode"),
        (row(), {"load": "sustained"}, "another load"),
        (row(), {"tcbench_format": "2"}, "format 2"),
        (row(real_time=0), {}, "--validate-only"),
    ],
)
def test_runs_that_cannot_be_compared(compare, new, context, cause):
    done = compare([row()], [new], **context)
    assert done.returncode == 2
    assert cause in done.stderr


def test_another_gpu_model_can_be_allowed(compare):
    assert compare([row()], [row()], "--allow-other-gpu", device_name="H200").returncode == 0


def test_an_output_never_replaces_an_input(compare, tmp_path):
    assert compare([row()], [row()], "--tracker", tmp_path / "b.json").returncode == 2
    assert "cannot write" in compare([row()], [row()], "--junit", "/dev/full").stderr


def test_text_from_files_stays_text(compare, tmp_path):
    new = [OTHER, failed(HOSTILE, name=HOSTILE)]
    done = compare(
        [OTHER],
        new,
        "--markdown",
        tmp_path / "md",
        "--junit",
        tmp_path / "xml",
        cublas_version=HOSTILE,
    )
    assert "\x1b" not in done.stdout
    markdown = (tmp_path / "md").read_text()
    assert not set(markdown) & set("<`[\x1b\x00")
    assert markdown.splitlines()[-1].count("|") == 9
    suite = ElementTree.parse(tmp_path / "xml").find("testsuite")
    assert (suite.get("tests"), suite.get("failures")) == ("2", "1")
    assert "<img src=x" in suite.find("testcase/failure").get("message")


def test_the_tracker_gets_one_row_for_each_valid_case(compare):
    new = [row(99), row(100), row(104), aggregate("stddev", time=1), failed(size=8)]
    rows = json.loads(compare([row()], new, "--tracker").stdout)["benchmarks"]
    assert [(own["name"], own["real_time"]) for own in rows] == [(name_of(), 100)]


@pytest.mark.parametrize("speedup", [float("nan"), 0, -1, float("inf"), None])
def test_a_speedup_that_is_no_positive_number_fails(compare, speedup):
    for base, new in ([row()], [row(speedup=speedup)]), ([row(speedup=speedup)], [row()]):
        done = compare(base, new)
        assert done.returncode == 1
        assert "1 invalid speedup" in done.stdout


def test_a_cold_row_far_above_the_roofline_is_never_faster(compare):
    done = compare([row()], [row(10)])
    assert done.returncode == 1
    assert "500% of the roofline" in done.stdout
    assert "faster" not in done.stdout
    assert "1 fixed" in compare([row(10)], [row()]).stdout
    vetted = compare([row()], [row(10, label="vs cublas, not bound by the roofline")])
    assert vetted.stdout.endswith("PASS: 1 above the roofline (threshold 3%)\n")


def test_times_taken_under_a_profiler_are_refused(compare):
    done = compare([row()], [row()], profiler="ncu")
    assert done.returncode == 2
    assert "under ncu" in done.stderr


def test_ten_thousand_rows_fit_a_comment(tmp_path):
    files = [
        write_run(tmp_path / f"{slow}.json", [row(slow, size=size) for size in range(1, 10_001)])
        for slow in (100, 110)
    ]
    done = script("compare.py", *files, "--markdown")
    assert "10000 slower" in done.stdout
    assert len(done.stdout) < 65_536


def test_it_reads_what_bench_writes_and_needs_no_package(bench, tmp_path):
    flags = ["--shape=gemv/f32/n/64x48", "--benchmark_repetitions=3"]
    base = bench(*flags, "--benchmark_filter=best", faults=True).out.rename(tmp_path / "base.json")
    new = bench(
        *flags,
        "--benchmark_filter=best|one_nan",
        "--benchmark_report_aggregates_only=true",
        faults=True,
    )
    done = script("compare.py", base, new.out, python=(sys.executable, "-S"))
    assert done.returncode == 1
    assert "1 newly wrong" in done.stdout


def test_google_benchmarks_own_script_reads_our_files(bench):
    theirs = Path("/usr/share/benchmark/compare.py")
    if not theirs.exists():
        pytest.skip("needs Debian's libbenchmark-tools")
    out = bench(
        "--shape=gemv/f32/n/64x48",
        "--benchmark_repetitions=3",
        "--benchmark_filter=best|one_nan",
        faults=True,
    ).out
    done = subprocess.run(
        ["/usr/bin/python3", theirs, "benchmarks", out, out],
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stderr
    assert "gemv/f32/n/best/M:64/K:48/manual_time_median" in done.stdout
