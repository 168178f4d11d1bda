"""The published files, and the pages that quote them."""

import json

import pytest

import tables
from conftest import ROOT
from published import data, gate_study
from tcbench.accuracy import study_of

RESULTS = sorted((ROOT / "results").rglob("*.json"))


@pytest.mark.parametrize("page", tables.PAGES, ids=lambda page: page.name)
def test_the_tables_agree_with_the_results(page):
    text = page.read_text("utf-8")
    assert tables.with_current_tables(text) == text, "run scripts/tables.py"


@pytest.mark.parametrize("path", RESULTS, ids=lambda path: path.name)
def test_a_result_is_a_clean_run_of_a_commit_on_the_card_that_it_names(path):
    run = json.loads(path.read_text())
    context = run["context"]
    assert path.relative_to(ROOT / "results").parts[0].upper() in context["device_name"]
    assert int(context["git_commit"], 16)
    assert context["executable"] in ("bench", "bench_with_faults", "host_cost")
    assert context["executable"] == "host_cost" or context["cache"] == "cold"
    assert not [row["name"] for row in run["benchmarks"] if row.get("error_occurred")]


def test_the_baseline_paired_with_itself_reads_one_on_every_headline_problem():
    own = [
        case
        for case in data.run_of("headline").cases.values()
        if case.label.split(",")[0] == f"vs {case.kernel}"
    ]
    assert len(own) == sum(map(len, data.groups_of("headline").values()))
    for case in own:
        assert case.counters["speedup"] == pytest.approx(1, abs=0.01), case.name


def test_split_f32_is_no_less_exact_than_cublas_anywhere_in_the_study():
    errors = {
        (m.case.kernel, m.data, m.depth): m.error
        for m in study_of(data.run_of("accuracy"))
        if m.types == "f32"
    }
    pairs = [
        (own, errors[("cublas", *key[1:])])
        for key, own in errors.items()
        if key[0] == "wgmma_bf16x3"
    ]
    assert len(pairs) == 21
    assert all(own <= theirs for own, theirs in pairs)


def test_the_figures_agree_with_the_results():
    for chart in tables.figures():
        path = tables.figure_path(chart)
        assert chart.fingerprint() in path.read_text("utf-8"), "run scripts/tables.py"
        assert str(path.relative_to(ROOT)) in "".join(
            page.read_text("utf-8") for page in tables.PAGES
        )


def test_the_gate_raises_no_false_alarm_and_catches_every_slowed_run():
    study = gate_study.study()
    assert len(study.unchanged) >= 30
    assert all(len(pair.findings) >= 30 and pair.passed for pair in study.unchanged)
    assert not any(pair.passed for pair in study.slowed)
