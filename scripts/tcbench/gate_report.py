"""A comparison as a terminal table, Markdown and JUnit, and a run as a tracker's input."""

import json
import re
from collections import Counter
from xml.etree import ElementTree

from tcbench.command import printable
from tcbench.gate import ADVICE, VENDOR_VERSIONS, Comparison, Finding, Verdict
from tcbench.results import Case, Run

HEADER = ["verdict", "case", "base (us)", "new (us)", "speedup", "change", "noise", "note"]
MARKDOWN_CHARACTERS = 60_000  # A comment on GitHub holds 65,536.


def terminal(comparison: Comparison, everything: bool) -> str:
    rows = [_cells(f) for f in (comparison.findings if everything else _changes(comparison))]
    lines = []
    if rows:
        widths = [max(map(len, column)) for column in zip(HEADER, *rows, strict=True)]
        aligns = "<<>>>>><"
        for cells in [HEADER, *rows]:
            padded = map("{:{}{}}".format, cells, aligns, widths)
            lines.append("  ".join(padded).rstrip())
        lines.append("")
    return "\n".join([*lines, *map(printable, _remarks(comparison)), _outcome(comparison), ""])


def markdown(comparison: Comparison) -> str:
    lines = [f"### tcbench {_outcome(comparison)}", ""]
    for remark in _remarks(comparison):
        lines += [_as_markdown_text(remark), ""]
    changed = _changes(comparison)
    if changed:
        lines += ["| " + " | ".join(HEADER) + " |", "|---|---|---:|---:|---:|---:|---:|---|"]
    room = MARKDOWN_CHARACTERS - sum(map(len, lines))
    for shown, finding in enumerate(changed):
        cells = _cells(finding)
        cells[1], cells[-1] = _as_markdown_text(cells[1]), _as_markdown_text(cells[-1])
        if comparison.rules.fails(finding):
            cells[0] = f"**{cells[0]}**"
        line = "| " + " | ".join(cells) + " |"
        room -= len(line) + 1
        if room < 0:
            lines += ["", f"... and {len(changed) - shown} more."]
            break
        lines.append(line)
    return "\n".join(lines) + "\n"


def junit(comparison: Comparison) -> str:
    suites = ElementTree.Element("testsuites")
    suite = ElementTree.SubElement(suites, "testsuite", name="tcbench", errors="0")
    for finding in comparison.findings:
        case = finding.new or finding.base
        test = ElementTree.SubElement(
            suite,
            "testcase",
            name=printable(finding.name),
            classname=printable(case.family if case else "") or "tcbench",
        )
        if finding.verdict is Verdict.SAME:
            continue
        verdict, _, *_, change, noise, note = _cells(finding)
        figures = f"{change} (noise {noise})" if finding.slowdown else ""
        message = ": ".join(filter(None, [verdict, figures, note]))
        if comparison.rules.fails(finding):
            ElementTree.SubElement(test, "failure", message=message, type=verdict)
        elif finding.verdict in (Verdict.NOISY, Verdict.MISSING, Verdict.STILL_WRONG):
            ElementTree.SubElement(test, "skipped", message=message)
        else:
            ElementTree.SubElement(test, "system-out").text = message
    suite.set("tests", str(len(suite)))
    suite.set("failures", str(len(suite.findall("*/failure"))))
    suite.set("skipped", str(len(suite.findall("*/skipped"))))
    return (
        '<?xml version="1.0" encoding="UTF-8"?>\n' + ElementTree.tostring(suites, "unicode") + "\n"
    )


def tracker(run: Run) -> str:
    """Google Benchmark's format, less the rows that a tracker would mistake for timings."""
    rows = [
        {
            "name": printable(case.name),
            "run_type": "iteration",
            "iterations": case.iterations,
            "threads": 1,
            "real_time": case.time_us,
            "cpu_time": case.time_us,
            "time_unit": "us",
        }
        for case in run.cases.values()
        if case.time_us
    ]
    return json.dumps({"context": run.context, "benchmarks": rows}, indent=1) + "\n"


def _changes(comparison: Comparison) -> list[Finding]:
    """Missing rows that are allowed would bury the others, so they are only counted."""
    unlisted = {Verdict.SAME, Verdict.MISSING} if comparison.rules.allow_missing else {Verdict.SAME}
    return [finding for finding in comparison.findings if finding.verdict not in unlisted]


def _cells(finding: Finding) -> list[str]:
    def time(case: Case | None) -> str:
        return f"{case.time_us:.2f}" if case and case.time_us else "-"

    def speedup(case: Case | None) -> str:
        return f"{case.counters['speedup']:.3f}" if case and "speedup" in case.counters else "-"

    return [
        finding.verdict.value,
        printable(finding.name.removesuffix("/manual_time")),
        time(finding.base),
        time(finding.new),
        f"{speedup(finding.base)} to {speedup(finding.new)}",
        f"{finding.slowdown - 1:+.1%}" if finding.slowdown else "-",
        f"{finding.noise:.1%}" if finding.slowdown else "-",
        printable(finding.note),
    ]


def _remarks(comparison: Comparison) -> list[str]:
    remarks = []
    for key in ("device_name", *VENDOR_VERSIONS, "driver_version"):
        before, after = comparison.base.setting(key), comparison.new.setting(key)
        if before != after:
            remarks.append(f"{key} changed from {before} to {after}.")
    verdicts = {finding.verdict for finding in comparison.findings}
    return remarks + [advice for verdict, advice in ADVICE.items() if verdict in verdicts]


def _outcome(comparison: Comparison) -> str:
    counts = Counter(finding.verdict for finding in comparison.findings)
    parts = ", ".join(f"{count} {verdict.value}" for verdict, count in counts.items())
    word = "PASS" if comparison.passed else "FAIL"
    return f"{word}: {parts} (threshold {comparison.rules.threshold * 100:g}%)"


def _as_markdown_text(text: str) -> str:
    """Entities, unlike backslashes, are text to every renderer, in and out of tables."""
    return re.sub(
        r"[\\`*\[\]<>|&~$@#!]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.",
        lambda found: f"&#{ord(found[0])};",
        printable(text),
    )
