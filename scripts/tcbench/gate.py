"""Decides what changed between two runs. docs/gate.md explains the rules."""

import math
from dataclasses import dataclass, field
from enum import Enum

from tcbench.command import InputError
from tcbench.results import Case, Run

VENDOR_VERSIONS = ("cublas_version", "cudnn_version")
ERROR_GROWTH = 2.0  # Another seed moves the error by far less.
ROOFLINE_MARGIN = 1.25  # As in ./bench.


class Verdict(Enum):
    """Worst first."""

    WRONG = "newly wrong"
    SLOWER = "slower"
    NO_SPEEDUP = "invalid speedup"
    MISSING = "missing"
    NOISY = "too noisy"
    STILL_WRONG = "still wrong"
    LESS_ACCURATE = "less accurate"
    ABOVE_ROOFLINE = "above the roofline"
    BASELINE = "baseline moved"
    DRIFT = "drift"
    FIXED = "fixed"
    FASTER = "faster"
    NEW = "new"
    SAME = "unchanged"


RANK = {verdict: rank for rank, verdict in enumerate(Verdict)}

ADVICE = {
    Verdict.NOISY: "Too noisy to tell. Run those cases again on an idle GPU, on both sides, with "
    "--benchmark_repetitions=5 or --benchmark_min_time=1.",
    Verdict.BASELINE: "Where the baseline moved, the vendor's time changed and the kernel is not "
    "to blame.",
    Verdict.DRIFT: "Drift means that the time moved and the speedup did not: the machine changed, "
    "not the kernel.",
}


@dataclass
class Finding:
    name: str
    verdict: Verdict
    base: Case | None = None
    new: Case | None = None
    # The kernel's time relative to the baseline's, new over base. With no baseline, its time.
    slowdown: float | None = None
    noise: float = 0.0
    note: str = ""


@dataclass
class Rules:
    threshold: float = 0.03
    allow_missing: bool = False
    allow_other_gpu: bool = False

    def fails(self, finding: Finding) -> bool:
        if finding.verdict is Verdict.MISSING:
            return not self.allow_missing
        return finding.verdict in (Verdict.WRONG, Verdict.SLOWER, Verdict.NO_SPEEDUP)


@dataclass
class Comparison:
    base: Run
    new: Run
    rules: Rules
    findings: list[Finding] = field(default_factory=list)

    @property
    def passed(self) -> bool:
        return not any(map(self.rules.fails, self.findings))


def compare(base: Run, new: Run, rules: Rules) -> Comparison:
    """Raises InputError if the runs cannot be compared."""
    _check_comparable(base, new, rules)
    findings = []
    for name in base.cases | new.cases:
        before, after = _credible_case(base, name), _credible_case(new, name)
        version = "cudnn_version" if name.startswith("conv/") else "cublas_version"
        new_vendor = base.setting(version) != new.setting(version)
        finding = _judge(Finding(name, Verdict.SAME, before, after), rules, new_vendor)
        if after and finding.verdict is Verdict.FASTER and _is_above_roofline(new, after):
            finding.verdict = Verdict.ABOVE_ROOFLINE
        sides = (("base", before), ("new", after))
        if bad := [side for side, case in sides if case and case.has_bad_speedup]:
            finding.verdict = min(finding.verdict, Verdict.NO_SPEEDUP, key=RANK.__getitem__)
            finding.note = f"the {bad[-1]} run's speedup is not a positive number"
        findings.append(finding)
    findings.sort(key=lambda f: (RANK[f.verdict], -abs(math.log(f.slowdown or 1)), f.name))
    return Comparison(base, new, rules, findings)


def _is_above_roofline(run: Run, case: Case) -> bool:
    return run.setting("cache") == "cold" and case.counters.get("roofline", 0) > ROOFLINE_MARGIN


def _credible_case(run: Run, name: str) -> Case | None:
    """A time that beats the card's limit is a failure, even if the run's own program passed it."""
    case = run.cases.get(name)
    if not case or not _is_above_roofline(run, case):
        return case
    may_skip_work = case.op == "conv" or "/alpha:0/" in name or "not bound by" in case.label
    if may_skip_work or run.setting("compute_capability") == "none":
        return case
    share = case.counters["roofline"]
    return Case(name, failure=f"impossible: {share:.0%} of the roofline, with a cold cache")


def _check_comparable(base: Run, new: Run, rules: Rules) -> None:
    def differ(key: str) -> str:
        return f"{base.path} has {base.setting(key)}, {new.path} has {new.setting(key)}"

    for run in (base, new):
        if (tool := run.setting("profiler")) and any(case.time_us for case in run.cases.values()):
            raise InputError(f"{run.path} was timed under {tool}, so its times mean nothing")
    if base.setting("device_name") != new.setting("device_name") and not rules.allow_other_gpu:
        raise InputError(
            f"another GPU model: {differ('device_name')} (--allow-other-gpu compares anyway)"
        )
    if base.setting("cache") != new.setting("cache"):
        raise InputError(f"another cache mode: {differ('cache')}")
    if base.setting("load") != new.setting("load"):
        raise InputError(f"another load: {differ('load')}")
    if base.cases.keys().isdisjoint(new.cases):
        raise InputError(f"{base.path} and {new.path} have no rows in common")
    for name, before in base.cases.items():
        after = new.cases.get(name)
        if not after or before.failure or after.failure:
            continue
        if (before.time_us is None) != (after.time_us is None):
            untimed = new if before.time_us else base
            raise InputError(f"{untimed.path} has no time for {name}: was it --validate-only?")


def _judge(finding: Finding, rules: Rules, new_vendor: bool) -> Finding:
    base, new = finding.base, finding.new
    if not new:
        finding.verdict = Verdict.MISSING
    elif new.failure:
        finding.verdict = Verdict.STILL_WRONG if base and base.failure else Verdict.WRONG
        finding.note = new.failure
    elif not base:
        finding.verdict = Verdict.NEW
    elif base.failure:
        finding.verdict = Verdict.FIXED
    else:
        if base.time_us and new.time_us:
            time = new.time_us / base.time_us
            paired = "speedup" in base.counters and "speedup" in new.counters
            finding.slowdown = (
                base.counters["speedup"] / new.counters["speedup"] if paired else time
            )
            finding.noise = math.hypot(base.noise, new.noise)
            changes = _Changes(time - 1, finding.slowdown - 1, finding.noise, rules.threshold)
            finding.verdict = changes.verdict(paired and new.is_baseline, new_vendor)
            if finding.verdict is Verdict.BASELINE:
                finding.note = f"the baseline's time changed by {changes.baseline:+.1%}"
            elif not paired and finding.verdict is not Verdict.SAME:
                finding.note = "by time alone: there is no baseline"
        _judge_error(finding, base.counters.get("error"), new.counters.get("error"))
    return finding


def _judge_error(finding: Finding, before: float | None, after: float | None) -> None:
    if before is None or after is None or after <= ERROR_GROWTH * max(before, 1e-8):
        return
    finding.note = "; ".join(filter(None, [finding.note, f"error {before:.1e} -> {after:.1e}"]))
    finding.verdict = min(finding.verdict, Verdict.LESS_ACCURATE, key=RANK.__getitem__)


@dataclass
class _Changes:
    """Relative changes of a case's time, alone and paired. Positive is slower."""

    time: float
    paired: float
    noise: float
    threshold: float

    @property
    def baseline(self) -> float:
        return (1 + self.time) / (1 + self.paired) - 1

    def verdict(self, is_baseline: bool, new_vendor: bool) -> Verdict:
        time_moved = abs(self.time) > self.threshold
        if is_baseline:
            if not time_moved:
                return Verdict.SAME
            by_itself = new_vendor or abs(self.paired) > self.threshold
            return Verdict.BASELINE if by_itself else Verdict.DRIFT
        if abs(self.paired) > max(self.threshold, self.noise):
            if self._blames_baseline(time_moved, new_vendor):
                return Verdict.BASELINE
            return Verdict.SLOWER if self.paired > 0 else Verdict.FASTER
        if self.noise > self.threshold:
            return Verdict.NOISY
        return Verdict.DRIFT if time_moved and self._moved_together() else Verdict.SAME

    def _moved_together(self) -> bool:
        return abs(self.baseline) > abs(self.paired)

    def _blames_baseline(self, time_moved: bool, new_vendor: bool) -> bool:
        if not time_moved:
            return abs(self.baseline) > abs(self.time)
        # Time and speedup disagree: the machine moved one way, and kernel or vendor the other.
        return new_vendor and self.time * self.paired < 0
