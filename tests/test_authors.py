"""What a kernel's author is told, on the CPU."""

import csv
import html
import json
import re
import shlex

from conftest import ROOT
from runs import script

AUTHORS = f"--plugin={ROOT}/tests/plugins/authors_cpu.cpp"
SHAPES = ["--shape=gemm/f32/nn/32x48x64", "--shape=gemm/f32/nn/16x96x32"]


def sizes_of(rows, kernel):
    names = [row["name"] for row in rows if f"/{kernel}/" in row["name"]]
    return [tuple(map(int, re.findall(r"[MNK]:(\d+)", name))) for name in names]


def failed(rows):
    return [row for row in rows if row.get("error_occurred")]


def test_edges_follow_what_a_kernel_declares_and_are_validated_by_default(bench):
    run = bench(AUTHORS, "--benchmark_filter=needs_two_steps|pairs_tiles|swept.once")
    assert run.status == 1
    edges = [row for row in run.rows if row["real_time"] == 0]
    sizes = sizes_of(edges, "needs_two_steps")
    assert sizes[0] == (4, 8, 16)  # Row-major, so m and n swap.
    volumes = [m * n * k for m, n, k in sizes]
    assert sorted(volumes) != volumes != sorted(volumes, reverse=True)
    assert {k for _, _, k in sizes_of(failed(run.rows), "needs_two_steps")} == {16}
    assert {n // 8 % 2 for _, n, _ in sizes_of(failed(run.rows), "pairs_tiles")} == {1}
    assert {n for _, n, _ in sizes_of(edges, "swept.once")} >= {24, 72, 120}


def test_the_edge_suite_has_them_too_and_a_named_shape_runs_alone(bench):
    flags = [AUTHORS, "--benchmark_filter=pairs_tiles", "--validate-only"]
    assert (4, 8, 16) in sizes_of(failed(bench(*flags, "--suite=edge").rows), "pairs_tiles")
    assert len(bench(*flags, SHAPES[0]).rows) == 1


def test_a_kernel_that_takes_no_default_problem_gets_the_nearest(bench):
    names = bench(AUTHORS, "--device=cpu", "--benchmark_list_tests").stdout
    assert "gemm/f32/nn/swept.once/M:101/N:72/K:131/" in names


def test_the_repeat_line_has_an_earlier_case_only_where_the_failure_needs_it(bench):
    shapes = [f"--shape=gemm/f32/nn/4x{m}x32" for m in (16, 8, 32)]
    for kernel, needed in (("keeps_first_size", shapes[::2]), ("pairs_tiles", shapes[1:2])):
        run = bench(AUTHORS, *shapes, f"--benchmark_filter={kernel}", "--device=cpu")
        (message,) = [row["error_message"] for row in failed(run.rows)]
        command = shlex.split(re.search(r"repeat: (.*)", run.stdout)[1])
        assert [word for word in command if word.startswith("--shape")] == needed
        assert bench(*command[1:]).rows[-1]["error_message"] == message


def test_the_transposed_operand_is_named_as_its_author_does(bench):
    (row,) = bench(AUTHORS, SHAPES[0], "--benchmark_filter=transposes_b").rows
    assert "they fit a transposed B" in row["error_message"]


def test_each_refusal_is_one_short_line(bench):
    lines = bench(AUTHORS, "--device=cpu", "--shape=gemm/f32/nn/5x7x3").stderr.splitlines()
    assert "  swept does not take these sizes (see .takes)" in lines
    assert "  pairs_tiles takes m, n and k in multiples of 8, 4 and 16 only" in lines


def test_a_call_into_a_vendor_library_is_stated(bench):
    run = bench(AUTHORS, SHAPES[0], "--benchmark_filter=asks_cublas|best")
    assert [row["label"] for row in run.rows] == ["vs naive, calls cuBLAS", "vs naive"]
    assert "[cublasLt]" not in run.stdout + run.stderr


def winners_by_the_rows(rows):
    sound = [row for row in rows if row.get("configuration") in ("once", "often")]
    problems = {}
    for row in sorted(sound, key=lambda row: row["speedup"]):
        problem = re.sub(r"/swept[.]\w+|/manual_time", "", row["name"])
        problems[problem] = row["configuration"]
    products = {"once": 1, "often": 1}
    for row in sound:
        products[row["configuration"]] *= row["speedup"]
    overall = max(products, key=products.get)
    return [{"user_kernel": "swept", "overall": overall, "problems": problems}]


def test_a_sweep_times_each_configuration_and_names_the_winners(bench, tmp_path):
    run = bench(AUTHORS, *SHAPES, "--benchmark_filter=swept|naive|best")
    assert run.status == 1
    assert {row["configuration"] for row in failed(run.rows)} == {"hasty"}
    (winners,) = winners_by_the_rows(run.rows)
    assert run.json["winners"] == [winners]

    yours = run.stdout[run.stdout.index("Your kernels") : run.stdout.index("Summary")]
    assert "swept: WRONG on 2 of 2 problems, in 1 of 3 configurations" in yours
    assert f"the winner overall is {winners['overall']}" in yours
    assert script("plot.py", run.out, "--out", tmp_path).returncode == 0
    page = html.unescape((tmp_path / "index.html").read_text())
    assert page.index("Your kernels") < page.index("cases failed")
    for problem, winner in winners["problems"].items():
        rank = re.search(rf"{problem} .*% +(\d of 3)  {winner}\n", yours)[1]
        assert re.search(rf"{problem}<.*>{rank}</td><td>{winner}<", page)


def test_merged_shards_and_a_resumed_run_have_winners_too(bench, tmp_path):
    flags = [AUTHORS, *SHAPES, "--benchmark_filter=swept"]
    shards = [bench(*flags, f"--shard={i}/2").out.rename(tmp_path / f"{i}.json") for i in (0, 1)]
    assert script("merge.py", *shards, "--out", tmp_path / "all.json").returncode == 0
    merged = json.loads((tmp_path / "all.json").read_text())
    assert merged["winners"] == winners_by_the_rows(merged["benchmarks"])
    first = bench(*flags).json
    assert bench(*flags, "--resume").json == first


def test_no_cell_of_a_csv_starts_a_formula(bench):
    flags = ["--benchmark_filter=formula", "--benchmark_context=@note=a;+b"]
    run = bench(AUTHORS, SHAPES[0], *flags, "--benchmark_out_format=csv")
    lines = run.out.read_text().splitlines()
    cells = [cell for mark in ",;" for row in csv.reader(lines, delimiter=mark) for cell in row]
    assert "'=1+1" in cells
    assert not [cell for cell in cells if cell.lstrip().startswith(tuple("=+-@"))]
