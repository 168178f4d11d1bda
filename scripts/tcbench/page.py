"""The report: one HTML file that needs no other."""

import base64
import hashlib
import html
from collections.abc import Iterable
from pathlib import Path
from statistics import geometric_mean

from tcbench.command import printable
from tcbench.results import Case, Run
from tcbench.samples import grouped, leading, run_names, samples_of
from tcbench.standings import standings_of

MACHINE = (
    *("device_name", "compute_capability", "driver_version", "cuda_version", "cublas_version"),
    *("cudnn_version", "tcbench_version", "git_commit", "cache", "load", "seed", "date"),
    *("host_name", "num_cpus"),
)
# Counter, heading and format.
FIGURES = (
    ("speedup", "speedup", "{:.3f}"),
    ("noise", "noise", "{:.1%}"),
    ("roofline", "roofline", "{:.1%}"),
    ("TFLOPS", "TFLOPS", "{:.4g}"),
    ("GBps", "GB/s", "{:.4g}"),
    ("error", "error", "{:.1e}"),
)
MEDIA_TYPES = {"svg": "image/svg+xml", "png": "image/png"}


def page(
    runs: list[Run], figures: list[tuple[str, bytes]], file_format: str, notes: list[str]
) -> str:
    """`figures` are titles and images."""
    style, script = (
        (Path(__file__).parent / name).read_text("utf-8") for name in ("page.css", "page.js")
    )
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    policy = "default-src 'none'; img-src data:; style-src 'unsafe-inline'; "
    policy += f"script-src 'sha256-{digest}'"
    images = "".join(
        f'<img alt="{_text(title)}" src="data:{MEDIA_TYPES[file_format]};base64,'
        f'{base64.b64encode(image).decode()}">\n'
        for title, image in figures
    )
    return f"""<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<title>tcbench report</title>
<style>{style}</style>
</head>
<body>
<h1>tcbench report</h1>
<nav><a href="#machine">Machine</a> <a href="#summary">Summary</a> <a href="#figures">Figures</a>
<a href="#all">All cases</a></nav>
{"".join(f"<p>{_text(note)}</p>" for note in notes)}
{_profiled(runs)}
{_your_kernels(runs)}
{_failures(runs)}
<h2 id="machine">Machine</h2>
{_machine(runs)}
<h2 id="summary">Summary</h2>
{_summary(runs)}
<h2 id="figures">Figures</h2>
<div class="figures">{images or "<p>There is nothing to draw.</p>"}</div>
<h2 id="all">All cases</h2>
<p><label>Filter <input id="filter" type="search" placeholder="gemm bf16 best"></label>
<span id="count" role="status"></span></p>
{_cases(runs)}
<script>{script}</script>
</body>
</html>
"""


def _text(text: str) -> str:
    return html.escape(printable(text))


def _cell(text: str) -> str:
    return f"<td>{_text(text)}</td>"


def _number(value: float | None, form: str) -> str:
    return (
        '<td class="n"></td>'
        if value is None
        else f'<td class="n" data-value="{value:.6g}">{form.format(value)}</td>'
    )


def _table(name: str, headings: list[str], rows: Iterable[list[str]]) -> str:
    head = "".join(f"<th>{_text(heading)}</th>" for heading in headings)
    body = "".join(f"<tr>{''.join(cells)}</tr>\n" for cells in rows)
    parts = f"<thead><tr>{head}</tr></thead>\n<tbody>{body}</tbody>"
    return f'<div class="wide"><table id="{name}">{parts}</table></div>'


def _named_cases(runs: list[Run]) -> list[tuple[list[str], Case]]:
    """Each case, with the cell that names its run if there are several."""
    return [
        ([_cell(name)] if len(runs) > 1 else [], case)
        for run, name in zip(runs, run_names(runs), strict=True)
        for case in run.cases.values()
    ]


def _run_heading(runs: list[Run]) -> list[str]:
    return ["run"] if len(runs) > 1 else []


def _profiled(runs: list[Run]) -> str:
    return "".join(
        f'<p class="failed">{_text(run.path.name)} ran under {_text(tool)}: its times mean nothing.'
        "</p>"
        for run in runs
        if (tool := run.setting("profiler"))
    )


def _means(cases: list[Case]) -> list[str]:
    """The cells for the speedup, the worst one, and the roofline."""
    speedups, rooflines = (
        [case.counters[key] for case in cases if key in case.counters]
        for key in ("speedup", "roofline")
    )
    return [
        _number(geometric_mean(speedups) if speedups else None, "{:.3f}"),
        _number(min(speedups, default=None), "{:.3f}"),
        _number(geometric_mean(rooflines) if rooflines else None, "{:.1%}"),
    ]


def _your_kernels(runs: list[Run]) -> str:
    verdicts, placings = [], []
    for run, run_name in zip(runs, run_names(runs), strict=True):
        for standing in standings_of(run.cases.values()):
            first = [*([_cell(run_name)] if len(runs) > 1 else []), _cell(standing.name)]
            winner = _cell(standing.overall[0].configuration if standing.overall else "")
            verdicts.append([*first, _cell(standing.verdict), *_means(standing.overall), winner])
            placings += [
                [
                    *first,
                    _cell(placing.case.problem),
                    _number(placing.case.time_us, "{:,.2f}"),
                    *_means([placing.case])[::2],
                    _number(placing.rank, f"{{}} of {placing.rivals}"),
                    _cell(placing.case.configuration),
                ]
                for placing in standing.placings
            ]
    if not verdicts:
        return ""
    kernel = [*_run_heading(runs), "kernel"]
    overall = [*kernel, "verdict (problems)", "speedup", "worst", "roofline", "winner"]
    each = [*kernel, "problem", "time (µs)", "speedup", "roofline", "rank", "winner"]
    tables = _table("verdicts", overall, verdicts) + _table("placings", each, placings)
    return f'<h2 id="yours">Your kernels</h2>\n{tables}'


def _failures(runs: list[Run]) -> str:
    cases = _named_cases(runs)
    rows = [[*run, _cell(case.name), _cell(case.failure)] for run, case in cases if case.failure]
    if not rows:
        return f'<p class="passed">None of the {len(cases):,} cases failed.</p>'
    table = _table("failures", [*_run_heading(runs), "case", "message"], rows)
    return f'<h2 class="failed">{len(rows):,} of {len(cases):,} cases failed</h2>\n{table}'


def _machine(runs: list[Run]) -> str:
    ceilings = sorted({key for run in runs for key in run.context if key.startswith("ceiling_")})
    rows = [
        [_cell(key.replace("_", " ")), *(_cell(run.setting(key)) for run in runs)]
        for key in (*MACHINE, *ceilings)
        if any(run.setting(key) for run in runs)
    ]
    return _table("context", ["", *(run.path.name for run in runs)], rows)


def _summary(runs: list[Run]) -> str:
    rows = []
    families = grouped(samples_of(runs), lambda sample: (sample.case.family, sample.run))
    for (family, _), samples in sorted(families.items()):
        for kernel, own in grouped(leading(samples), lambda sample: sample.case.kernel).items():
            rows.append(
                [
                    *([_cell(own[0].run_name)] if len(runs) > 1 else []),
                    _cell(family),
                    _cell(kernel),
                    _number(len(own), "{}"),
                    _number(geometric_mean(sample.time_us for sample in own), "{:,.2f}"),
                    *_means([sample.case for sample in own]),
                ]
            )
    if not rows:
        return "<p>No case was timed.</p>"
    headings = ["family", "kernel", "problems", "time (µs)", "speedup", "worst", "roofline"]
    return "<p>Geometric means.</p>" + _table("families", [*_run_heading(runs), *headings], rows)


def _note(case: Case) -> str:
    if case.failure:
        return f"FAILED: {case.failure}"
    return f"{case.label}, ran {case.algorithm}" if case.algorithm else case.label


def _cases(runs: list[Run]) -> str:
    cases = sorted(_named_cases(runs), key=lambda named: named[1].failure is None)
    figures = [figure for figure in FIGURES if any(figure[0] in case.counters for _, case in cases)]
    rows = (
        [
            *run,
            _cell(case.name.removesuffix("/manual_time")),
            _number(case.time_us, "{:,.2f}" if (case.time_us or 1) >= 1 else "{:.3g}"),
            *(_number(case.counters.get(counter), form) for counter, _, form in figures),
            _cell(_note(case)),
        ]
        for run, case in cases
    )
    headings = ["case", "time (µs)", *(heading for _, heading, _ in figures), "note"]
    return _table("cases", [*_run_heading(runs), *headings], rows)
