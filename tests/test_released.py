"""What was written for a release, or by one, still works. tests/released holds it, unchanged."""

import json
import subprocess

import pytest

from conftest import BUILD, ROOT
from runs import script

RELEASES = sorted(path for path in (ROOT / "tests/released").iterdir() if path.is_dir())
pytestmark = pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)


def test_its_plugins_compile_and_keep_their_cases(bench, release):
    plugins = [f"--plugin={path}" for path in sorted(release.glob("examples/*.cu"))]
    names = bench(*plugins, "--benchmark_list_tests").stdout.split()
    assert set(names) >= set((release / "plugin-cases.txt").read_text().split())


def test_its_cpu_plugin_runs(bench, release):
    run = bench(f"--plugin={release}/examples/cpu_gemm.cpp", "--shape=gemm/f32/nn/40x36x24")
    assert run.status == 0
    assert run.by_kernel["cpu_gemm"]["speedup"] > 0


def test_its_benchmark_names_remain(bench, release):
    names = bench("--suite=quick", "--benchmark_list_tests").stdout.split()
    released = (release / "quick-cases.txt").read_text().split()
    has_hopper_kernels = any("/wgmma_tma/" in name for name in names)
    assert set(names) >= {name for name in released if has_hopper_kernels or "wgmma" not in name}


def test_its_project_builds_against_the_package_with_every_header(release, tmp_path):
    prefix, build = tmp_path / "prefix", tmp_path / "build"
    subprocess.run(["cmake", "--install", BUILD, "--prefix", prefix], check=True)
    for header in (release / "headers.txt").read_text().split():
        assert (prefix / "include" / header).exists()
    project = release / "examples/project"
    subprocess.run(
        ["cmake", "-S", project, "-B", build, f"-DCMAKE_PREFIX_PATH={prefix}"], check=True
    )
    subprocess.run(["cmake", "--build", build, "--parallel", "2"], check=True)
    flags = ["--device=cpu", "--shape=gemm/f32/nn/8x8x8", "--benchmark_filter=cpu_gemm"]
    assert subprocess.run([build / "my_bench", *flags], check=False).returncode == 0


def test_its_result_files_open_whole(release, tmp_path):
    for path in sorted(release.glob("results/*.json")):
        names = {row["run_name"] for row in json.loads(path.read_text())["benchmarks"]}
        compared = script("compare.py", path, path, "--all", "--allow-missing")
        assert compared.returncode == 0, compared.stderr
        assert script("plot.py", path, "--out", tmp_path).returncode == 0
        for text in compared.stdout, (tmp_path / "index.html").read_text():
            assert all(name.removesuffix("/manual_time") in text for name in names)


def test_its_shards_merge_and_compare_with_a_new_run(bench, release, tmp_path):
    merged = tmp_path / "merged.json"
    assert (
        script("merge.py", *release.glob("results/shard-*.json"), "--out", merged).returncode == 0
    )
    run = bench("--shape=gemv/f16/t/64x48", "--shape=conv/f32/nchw/2x3x9x8x5x3x2")
    done = script("compare.py", merged, run.out, "--allow-other-gpu", "--threshold=99999%", "--all")
    assert done.returncode == 0, done.stdout + done.stderr
    assert not {"new", "missing"} & {line.split()[0] for line in done.stdout.splitlines() if line}


def test_resume_reads_its_unfinished_file_and_says_why_it_cannot_go_on(bench, release, tmp_path):
    text = (release / "results/unfinished.json").read_text()
    (tmp_path / "run.json").write_text(text)
    run = bench("--shape=gemv/f32/n/1x32", "--resume")
    assert run.status == 2
    assert f"its git_commit is '{release.name}" in run.stderr
    assert run.out.read_text() == text


def test_a_plugin_keeps_a_name_that_a_later_kernel_has_too(bench, release, tmp_path):
    plugin = tmp_path / "mine.cu"
    plugin.write_text((release / "examples/gemm.cu").read_text().replace('"my_gemm"', '"tuned"'))
    flags = ["--shape=gemm/f32/nn/64x64x64", "--benchmark_filter=tuned", "--benchmark_list_tests"]
    run = bench(f"--plugin={plugin}", *flags)
    assert run.stdout.count("/tuned/") == 1
