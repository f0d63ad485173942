"""Pairs two runs' cases by id, and decides whether B may pass the gate."""

from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import unified_diff
from pathlib import Path
from statistics import fmean
from typing import Any, Final, Literal

from harness.core.case import Case
from harness.core.errors import BadInput
from harness.core.result import Result, Status
from harness.core.strict_json import to_json
from harness.core.text import fold, shown
from harness.core.values import same
from harness.features.compare.comparison import (
    Cause,
    Comparison,
    Difference,
    LostTarget,
    MetricChange,
    Move,
    Obstacle,
    PairedRows,
    RowPair,
)
from harness.features.compare.section import ComparisonSection
from harness.metrics.paired import LEVEL, Change, PairedTally, RowTest
from harness.plan.judges import PANEL
from harness.plan.load import PathLike
from harness.plan.plan import Plan, Role
from harness.plan.settings import EvaluatorSettings
from harness.report.summary import is_incomplete
from harness.store.results import Results, shapes_of, stored_plan
from harness.store.runs import locate
from harness.store.store import RunFacts, Store

_WHO_ANSWERS = {"model", "base_url", "params", "user", "recorded", "tools", "max_steps"}
_NOTABLE_LOSS = 0.1 + 1e-9
_LISTS = ("critical", "regressed", "fixed", "only_a", "only_b", "changed")
_CRITICAL_OBSTACLES: Final = ("critical_absent", "critical_changed", "critical_unmeasured")


def differences(a: Plan, b: Plan, facts_a: RunFacts, facts_b: RunFacts) -> Iterator[Difference]:
    if _identity(a, "agent") != _identity(b, "agent"):
        yield Difference(what="agent", a=_identity(a, "agent"), b=_identity(b, "agent"))
    texts = [plan.agent_prompt.text if plan.agent_prompt else "" for plan in (a, b)]
    if texts[0] != texts[1]:
        old, new = (_name(p.file, p.version, p.hash) if (p := plan.agent_prompt) else "-" for plan in (a, b))
        yield Difference(what="agent_prompt", a=old, b=new, diff=_diff(*texts))
    if _identity(a, "evaluator") != _identity(b, "evaluator"):
        yield Difference(what="evaluator", a=_identity(a, "evaluator"), b=_identity(b, "evaluator"))
    if a.prompt.hash != b.prompt.hash:
        old, new = (
            _name(p.file, p.settings.version, p.hash) if p.file else "-" for p in (a.prompt, b.prompt)
        )
        yield Difference(what="evaluator_prompt", a=old, b=new, diff=_diff(a.prompt.text, b.prompt.text))
    if a.calls_evaluator and b.calls_evaluator and a.prompt.edition != b.prompt.edition:
        yield Difference(what="wording", a=str(a.prompt.edition), b=str(b.prompt.edition))
    if facts_a.dataset_hash != facts_b.dataset_hash:
        old, new = (_name(facts.dataset, None, facts.dataset_hash) for facts in (facts_a, facts_b))
        yield Difference(what="dataset", a=old, b=new)


def is_evaluator_changed(a: Plan, b: Plan) -> bool:
    """Checks are computed again for both runs, so only the judged part counts."""
    is_same = _identity(a, "evaluator") == _identity(b, "evaluator")
    return b.has_verdicts and not (is_same and a.prompt.judged_hash == b.prompt.judged_hash)


def _identity(plan: Plan, role: Role) -> str:
    connection = plan.connection(role)
    of_its_kind = {kind.key} if (kind := plan.agent_kind) else set()
    settings = connection.model_dump(include=_WHO_ANSWERS | of_its_kind, exclude_defaults=True)
    if isinstance(connection, EvaluatorSettings):
        panel = sorted(_identity(plan, PANEL + name) for name in connection.panel)
        settings = {"panel": panel} if panel else settings
        settings |= connection.model_dump(include={"samples", "scores"}, exclude_defaults=True)
    named = (
        value if isinstance(value, str) else f"{key} {to_json(value)}" for key, value in settings.items()
    )
    return ", ".join(named) or "-"


def _name(file: str, version: str | None, content_hash: str) -> str:
    name = file.replace("\\", "/").rpartition("/")[2]
    return f"{name} ({f'v{version}, ' if version else ''}{content_hash[:8]})"


def _diff(old: str, new: str) -> str:
    return "\n".join(list(unified_diff(old.splitlines(), new.splitlines(), n=1, lineterm=""))[2:])


class RunPair:
    def __init__(self, a: Store, b: Store) -> None:
        self._a, self._b = a, b
        self._plan_a, self.plan = stored_plan(a), stored_plan(b)
        sets = shapes_of(a, self._plan_a, self.plan).sets | shapes_of(b, self.plan).sets
        self._results_a = Results(a, self._plan_a, self.plan, sets)
        self._results_b = Results(b, self.plan, sets=sets)

    def rows(self) -> Iterator[RowPair]:
        """The shared cases, in B's order."""
        for stored in self._b.cases():
            if (twin := self._a.case(stored.case.id)) and _is_unchanged(twin.case, stored.case):
                yield _row_pair(self._results_a.of(twin), self._results_b.of(stored))

    def comparison(self) -> Comparison:
        found = _PairedCases(self.plan)
        for stored in self._a.cases():
            if not self._b.case(stored.case.id):
                found.leave_out("only_a", stored.case)
        for stored in self._b.cases():
            results, twin = self._results_b.of(stored), self._a.case(stored.case.id)
            found.statuses.update(result.status for result in results)
            if not twin:
                found.leave_out("only_b", stored.case)
            elif not _is_unchanged(twin.case, stored.case):
                found.leave_out("changed", stored.case, twin.case)
            else:
                found.add(_row_pair(self._results_a.of(twin), results))
        return self._concluded(found)

    def _concluded(self, found: "_PairedCases") -> Comparison:
        metrics = [_metric_change(change) for change in found.tally.changes()]
        rows, regression = found.tally.row_test(), found.tally.regression_test()
        lost = [
            LostTarget(metric=metric.name, within_noise=metric.p is not None and metric.p >= LEVEL)
            for metric in metrics
            if metric.met_a and metric.met_b is False
        ]
        holds: dict[Cause, object] = {
            "significant": regression.is_significant,
            "target": lost,
            "critical": found.ids["critical"],
        }
        causes = tuple(cause for cause, evidence in holds.items() if evidence)
        lists: dict[str, Any] = {name: found.ids[name] for name in _LISTS}
        return Comparison(
            a=shown(self._a.folder),
            b=shown(self._b.folder),
            winner=_winner(rows),
            regression=bool(causes),
            causes=causes,
            regression_p=regression.p,
            significant=regression.metrics if regression.is_significant else (),
            lost_targets=tuple(lost),
            incomplete=tuple(self._obstacles(found, rows, metrics)),
            rows=PairedRows(shared=found.shared, **vars(rows)),
            metrics=tuple(metrics),
            differences=tuple(differences(self._plan_a, self.plan, self._a.facts, self._b.facts)),
            evaluator_changed=is_evaluator_changed(self._plan_a, self.plan),
            **lists,
        )

    def _obstacles(
        self, found: "_PairedCases", rows: RowTest, metrics: Sequence[MetricChange]
    ) -> Iterator[Obstacle]:
        if not rows.wins + rows.losses + rows.ties:
            yield Obstacle(kind="nothing_shared")
        for kind in _CRITICAL_OBSTACLES:
            if found.ids[kind]:
                yield Obstacle(kind=kind, ids=tuple(found.ids[kind]))
        if untested := tuple(metric.name for metric in metrics if metric.met_a and metric.met_b is None):
            yield Obstacle(kind="no_data", ids=untested)
        if is_incomplete(self.plan, self._b.facts, found.statuses):
            yield Obstacle(kind="b_incomplete")


class _PairedCases:
    """What is gathered as the cases of both runs pass."""

    def __init__(self, plan: Plan) -> None:
        self.tally = PairedTally(plan.metrics)
        self.ids: dict[str, list[str]] = {name: [] for name in (*_LISTS, *_CRITICAL_OBSTACLES)}
        self.statuses: Counter[Status] = Counter()
        self.shared = 0

    def leave_out(self, why: str, *versions: Case) -> None:
        self.ids[why].append(versions[0].id)
        if any(map(_is_critical, versions)):
            self.ids["critical_changed" if why == "changed" else "critical_absent"].append(versions[0].id)

    def add(self, pair: RowPair) -> None:
        self.shared += 1
        self.tally.add(pair.a, pair.b)
        if pair.move != "same":
            self.ids[pair.move].append(pair.id)
        if _is_critical(pair.a[0].case) or _is_critical(pair.b[0].case):
            if _fails(pair.b) is None:
                self.ids["critical_unmeasured"].append(pair.id)
            elif _fails(pair.b) and not _fails(pair.a):
                self.ids["critical"].append(pair.id)


def _is_unchanged(a: Case, b: Case) -> bool:
    return a.images == b.images and same(*([case.input, case.turns, case.ground_truth] for case in (a, b)))


def _is_critical(case: Case) -> bool:
    return any(fold(tag) == "critical" for tag in case.tags)


def _fails(results: Sequence[Result]) -> bool | None:
    """In most of its measured repeats. None where it has none."""
    failures = [result.status == "failed" for result in results if result.is_measured]
    return fmean(failures) > 0.5 if failures else None


def _row_pair(a: list[Result], b: list[Result]) -> RowPair:
    return RowPair(b[0].case.id, a, b, _move(a, b))


def _move(a: Sequence[Result], b: Sequence[Result]) -> Move:
    a, b = ([result for result in results if result.is_measured] for results in (a, b))
    a, b = a[: len(b)], b[: len(a)]  # more repeats would show more failures
    failed, fails = _fails(a), _fails(b)
    if failed is None or fails is None:
        return "same"
    if failed != fails:
        return "regressed" if fails else "fixed"
    before, after = (fmean(r.score for r in results if r.score is not None) for results in (a, b))
    if abs(after - before) <= _NOTABLE_LOSS:
        return "same"
    return "regressed" if after < before else "fixed"


def _winner(rows: RowTest) -> Literal["a", "b", "none"]:
    return "none" if rows.p >= LEVEL else "b" if rows.wins > rows.losses else "a"


def _metric_change(change: Change) -> MetricChange:
    metric, target = change.metric, change.metric.target
    met_a, met_b = (target.is_met_by(v) if target and v is not None else None for v in (change.a, change.b))
    figures = {name: value for name, value in vars(change).items() if name != "metric"}
    return MetricChange(
        name=metric.name,
        measure=metric.text,
        is_higher_better=metric.is_higher_better,
        target=target.text if target else None,
        met_a=met_a,
        met_b=met_b,
        **figures,
    )


def compare(a: PathLike, b: PathLike, *, out: PathLike | None = None, judge: bool = False) -> Comparison:
    """Compares run B with run A, and writes comparison.json, .md and .html beside B's report.

    With `judge`, B's evaluator also picks the better answer to each case. Else nothing is called.
    """
    first, second = (locate(Path(run), with_debug=False) for run in (a, b))
    with Store.open(first) as store_a, Store.open(second) as store_b:
        pair = RunPair(store_a, store_b)
        comparison = pair.comparison()
        if judge:
            from harness.features.compare.pairwise import judge_pairs, with_judge  # it needs RunPair

            comparison = with_judge(comparison, judge_pairs(first, second), pair.plan)
        folder = Path(out) if out else second
        try:
            folder.mkdir(parents=True, exist_ok=True)
            ComparisonSection(pair.plan, comparison, folder).write(pair.rows())
        except OSError as error:
            problem = (
                f"the comparison cannot be written here: {error.strerror}. Name another folder with --out."
            )
            raise BadInput.at(shown(folder), problem) from None
    return comparison
