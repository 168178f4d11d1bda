"""The published files, and the pages that quote them."""

import json

import pytest
import tables
from conftest import ROOT

RESULTS = sorted((ROOT / "results").glob("*/*.json"))


@pytest.mark.parametrize("page", tables.PAGES, ids=lambda page: page.name)
def test_the_tables_agree_with_the_results(page):
    text = page.read_text("utf-8")
    assert tables.with_current_tables(text) == text, "run scripts/tables.py"


@pytest.mark.parametrize("path", RESULTS, ids=lambda path: path.name)
def test_a_result_is_a_clean_run_of_a_commit_on_the_card_that_it_names(path):
    run = json.loads(path.read_text())
    context = run["context"]
    assert path.parent.name.upper() in context["device_name"]
    assert int(context["git_commit"], 16)
    assert (context["executable"], context["cache"]) == ("bench", "cold")
    assert not [row["name"] for row in run["benchmarks"] if row.get("error_occurred")]


def test_the_baseline_paired_with_itself_reads_one_on_every_headline_problem():
    for problems in tables.headline_groups().values():
        for family, dimensions in problems:
            rows = {k: tables.headline_row(family, k, dimensions) for k in ("cublas", "cublaslt")}
            (own,) = (row for kernel, row in rows.items() if row["label"] == f"vs {kernel}")
            assert own["speedup"] == pytest.approx(1, abs=0.01), own["name"]
