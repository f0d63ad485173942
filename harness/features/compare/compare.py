"""Pairs two runs' cases by id, and decides whether B may pass the gate."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, Any, Final, Literal, get_args, overload

from harness.checks.scores import NOT_COMPUTED
from harness.core.case import Case
from harness.core.errors import BadInput
from harness.core.language import msg
from harness.core.result import Result, Status
from harness.core.text import fold, shown
from harness.core.values import same
from harness.features.audit.findings import stored_audit
from harness.features.calibrate.reliability import evaluator_record
from harness.features.compare.comparison import (
    Cause,
    Comparison,
    LeftOut,
    LostTarget,
    MetricChange,
    Move,
    Obstacle,
    PairedRows,
    RegressedCase,
    RowPair,
)
from harness.features.compare.differences import differences, is_evaluator_changed
from harness.features.compare.lists import CASE_LISTS
from harness.features.compare.rows import regressed_case
from harness.features.compare.section import MOST_REGRESSED, ComparisonSection
from harness.metrics.metric import Metric
from harness.metrics.paired import FEWEST_CASES, LEVEL, Change, PairedTally, Regression, RowTest, gain
from harness.metrics.tally import Measurement, Tally
from harness.plan.load import PathLike
from harness.plan.plan import Plan
from harness.report.sections.overview import other_agents
from harness.report.summary import is_incomplete
from harness.report.words import load_words
from harness.store.results import Results, shapes_of, stored_plan
from harness.store.runs import locate
from harness.store.store import EarlyStop, Store

if TYPE_CHECKING:
    from harness.features.experiments.leaderboard import Leaderboard

_NOTABLE_LOSS = 0.1 + 1e-9
_LISTS = ("critical", *CASE_LISTS)
_CRITICAL_OBSTACLES: Final = ("critical_absent", "critical_changed", "critical_unmeasured")


def paired_tally(metrics: Sequence[Metric], *stops: EarlyStop | None) -> PairedTally:
    if not any(stops):
        return PairedTally(metrics)
    from harness.metrics.sequential import StoppedPairs

    return StoppedPairs(metrics, min(stop.last_draw for stop in stops if stop))


class RunPair:
    def __init__(self, a: Store, b: Store) -> None:
        self._a, self._b = a, b
        self._plan_a, self.plan = stored_plan(a), stored_plan(b)
        readings = shapes_of(a, self._plan_a, self.plan).readings | shapes_of(b, self.plan).readings
        self._results_a = Results(a, self._plan_a, self.plan, readings)
        self._results_b = Results(b, self.plan, readings=readings)
        self._stops = {"A": a.facts.stopped_early, "B": (stop := b.facts.stopped_early)}
        self._race = stop if stop and stop.baseline_started == a.facts.started else None
        """B's stop, where it was A that it ran against."""

    def earlier(self, case: Case) -> list[Result]:
        """A's repeats of the case, if it has it unchanged."""
        twin = self._a.case(case.id)
        return self._results_a.of(twin) if twin and is_unchanged(twin.case, case) else []

    def rows(self) -> Iterator[RowPair]:
        """The shared cases, in B's order."""
        for stored in self._b.cases():
            if earlier := self.earlier(stored.case):
                later = self._results_b.of(stored)
                yield RowPair(stored.case.id, earlier, later, _move(earlier, later))

    def cases(self) -> Iterator[RowPair]:
        """All of B's, and then those that only A has. A run has no repeats of a case that it lacks."""
        tally = paired_tally((), *self._stops.values())
        for stored in self._b.cases():
            case, later = stored.case, self._results_b.of(stored)
            if not (twin := self._a.case(case.id)):
                yield RowPair(case.id, [], later, "only_b")
                continue
            earlier = self._results_a.of(twin)
            if is_unchanged(twin.case, case):
                outcome, is_tallied = tally.outcome(earlier, later), tally.takes(earlier)
                yield RowPair(case.id, earlier, later, _move(earlier, later), outcome, is_tallied)
            else:
                yield RowPair(case.id, earlier, later, "changed")
        for stored in self._a.cases():
            if not self._b.case(stored.case.id):
                yield RowPair(stored.case.id, self._results_a.of(stored), [], "only_a")

    def image(self, image_hash: str) -> bytes:
        return (self._b if self._b.has_image(image_hash) else self._a).image(image_hash)

    def comparison(self) -> Comparison:
        found = _PairedCases(self.plan, paired_tally(self.plan.metrics, *self._stops.values()))
        for pair in self.cases():
            found.add(pair)
        return self._concluded(found)

    def _concluded(self, found: "_PairedCases") -> Comparison:
        own = (side.tally.measurements() for side in (found.a, found.b))
        metrics = [_metric_change(*figures) for figures in zip(found.tally.changes(), *own, strict=True)]
        test, regression = found.tally.row_test(), found.tally.regression_test()
        if (race := self._race) and race.behind:
            regression = Regression(race.p, True, (race.metric,))
        compared = test.wins + test.losses + test.ties
        left_out = self._b.facts.cases + len(found.ids["only_a"]) - compared
        rows = PairedRows(shared=found.shared, compared=compared, left_out=left_out, **vars(test))
        record = evaluator_record(self._b, self.plan)
        words = load_words(self.plan.language, Path(__file__).parent / "words")
        lost = [
            LostTarget(metric=metric.name, within_noise=metric.p is not None and metric.p >= LEVEL)
            for metric in metrics
            if metric.met_a and metric.met_b is False
        ]
        not_computed = [
            words("compare.not_computed", run=shown(store.folder), plan=shown(self.plan.source.path))
            for store, side in ((self._a, found.a), (self._b, found.b))
            if side.lacks_scores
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
            winner=_winner(test),
            regression=bool(causes),
            causes=causes,
            regression_p=regression.p,
            significant=regression.metrics if regression.is_significant else (),
            lost_targets=tuple(lost),
            incomplete=tuple(self._obstacles(found, rows, metrics)),
            rows=rows,
            metrics=tuple(metrics),
            differences=tuple(differences(self._plan_a, self.plan, self._a.facts, self._b.facts)),
            evaluator_changed=is_evaluator_changed(self._plan_a, self.plan),
            stopped_early=any(self._stops.values()),
            alerts=(*self._why_stopped(), *record.corrected_misses(self.plan.metrics, words), *not_computed),
            regressed_cases=tuple(found.regressed),
            **lists,
        )

    def _why_stopped(self) -> Iterator[str]:
        for side, stop in self._stops.items():
            if stop:
                from harness.features.experiments.stopped import experiment_words, why_stopped

                words = experiment_words(self.plan.language)
                yield words.labelled(
                    side, words.sentences([why_stopped(stop, words), words("stop.compared")])
                )

    def _obstacles(
        self, found: "_PairedCases", rows: PairedRows, metrics: Sequence[MetricChange]
    ) -> Iterator[Obstacle]:
        if not rows.compared:
            yield Obstacle(kind="nothing_shared")
        for kind in _CRITICAL_OBSTACLES:
            if found.ids[kind]:
                yield Obstacle(kind=kind, ids=tuple(found.ids[kind]))
        if untested := tuple(metric.name for metric in metrics if metric.met_a and metric.met_b is None):
            yield Obstacle(kind="no_data", ids=untested)
        if self._is_a_incomplete(found.a.statuses):
            yield Obstacle(kind="a_incomplete")
        if is_incomplete(self.plan, self._b.facts, found.b.statuses):
            yield Obstacle(kind="b_incomplete")
        # A run on a part of the other's cases may pass, if that part is large enough to show a loss.
        least = max(FEWEST_CASES, min(self._a.facts.cases, self._b.facts.cases) / 2)
        if 0 < rows.compared < min(least, rows.left_out) and not self._race:
            yield Obstacle(kind="few_compared")
        if agents := other_agents(self._a):
            yield Obstacle(kind="a_other_agent", agents=agents)
        if agents := other_agents(self._b):
            yield Obstacle(kind="b_other_agent", agents=agents)
        if self._rests_on_failed_evaluator(self._a):
            yield Obstacle(kind="a_audit_failed")
        if self._rests_on_failed_evaluator(self._b):
            yield Obstacle(kind="b_audit_failed")

    def _is_a_incomplete(self, statuses: Counter[Status]) -> bool:
        """Under its own plan too: no resume gives it a verdict that only B's plan asks for."""
        plan, facts = self._plan_a, self._a.facts
        return is_incomplete(plan, facts, statuses) and is_incomplete(
            plan, facts, Counter(result.status for result in Results(self._a, plan))
        )

    def _rests_on_failed_evaluator(self, store: Store) -> bool:
        """Verdicts are part of the rows' scores, even where no metric names them."""
        audit = stored_audit(store)
        return self.plan.has_verdicts and audit is not None and audit.outcome == "fail"


class _WholeRun:
    """One run's own figures, over the cases that are left out too."""

    def __init__(self, plan: Plan) -> None:
        self.tally = Tally(plan.metrics)
        self.statuses: Counter[Status] = Counter()
        self.lacks_scores = False

    def add(self, repeats: Sequence[Result]) -> None:
        for result in repeats:
            self.tally.add(result)
            self.statuses[result.status] += 1
            self.lacks_scores |= NOT_COMPUTED in result.errors


class _PairedCases:
    """What is gathered as the cases of both runs pass."""

    def __init__(self, plan: Plan, tally: PairedTally) -> None:
        self.tally = tally
        self.ids: dict[str, list[str]] = {name: [] for name in (*_LISTS, *_CRITICAL_OBSTACLES)}
        self.a, self.b = _WholeRun(plan), _WholeRun(plan)
        self.shared = 0
        self.regressed: list[RegressedCase] = []
        self._plan = plan

    def add(self, pair: RowPair) -> None:
        self.a.add(pair.a)
        self.b.add(pair.b)
        if pair.move != "same":
            self.ids[pair.move].append(pair.id)
        if pair.move == "improved":
            self.ids["fixed"].append(pair.id)
        has_tag = any(is_critical(repeats[0].case) for repeats in (pair.a, pair.b) if repeats)
        if pair.move not in get_args(LeftOut):
            self._add_shared(pair, has_tag)
        elif has_tag:
            self.ids["critical_changed" if pair.move == "changed" else "critical_absent"].append(pair.id)

    def _add_shared(self, pair: RowPair, has_tag: bool) -> None:
        self.shared += 1
        self.tally.add(pair.a, pair.b)
        if pair.move == "regressed" and len(self.regressed) < MOST_REGRESSED:
            self.regressed.append(regressed_case(pair, self._plan))
        measured = {"unmeasured_a": _fails(pair.a) is not None, "unmeasured_b": _fails(pair.b) is not None}
        for name in measured:
            if not measured[name]:
                self.ids[name].append(pair.id)
        if all(measured.values()) and not all(result.is_measured for result in (*pair.a, *pair.b)):
            self.ids["partly_measured"].append(pair.id)
        if has_tag:
            if _fails(pair.b) is None:
                self.ids["critical_unmeasured"].append(pair.id)
            elif _fails(pair.b) and not _fails(pair.a):
                self.ids["critical"].append(pair.id)


def is_unchanged(a: Case, b: Case) -> bool:
    return a.images == b.images and same(*([case.input, case.turns, case.ground_truth] for case in (a, b)))


def is_critical(case: Case) -> bool:
    return any(fold(tag) == "critical" for tag in case.tags)


def _fails(results: Sequence[Result]) -> bool | None:
    """In most of its measured repeats. None where it has none."""
    failures = [result.status == "failed" for result in results if result.is_measured]
    return fmean(failures) > 0.5 if failures else None


def _move(a: Sequence[Result], b: Sequence[Result]) -> Move:
    if (gained := gain(a, b)) is None:
        return "same"
    if _fails(a) != _fails(b):
        return "regressed" if _fails(b) else "fixed"
    if abs(gained) <= _NOTABLE_LOSS:
        return "same"
    return "regressed" if gained < 0 else "improved"


def _winner(rows: RowTest) -> Literal["a", "b", "none"]:
    return "none" if rows.p >= LEVEL else "b" if rows.lead > 0 else "a"


def _metric_change(change: Change, own_a: Measurement, own_b: Measurement) -> MetricChange:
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
        own_a=own_a.value,
        own_b=own_b.value,
        own_met_a=own_a.met,
        own_met_b=own_b.met,
        **figures,
    )


@overload
def compare(a: PathLike, b: PathLike, *, out: PathLike | None = None, judge: bool = False) -> Comparison: ...
@overload
def compare(
    a: PathLike,
    b: PathLike,
    *more: PathLike,
    out: PathLike | None = None,
    judge: bool = False,
    rank_by: str | None = None,
) -> "Comparison | Leaderboard": ...
def compare(
    a: PathLike,
    b: PathLike,
    *more: PathLike,
    out: PathLike | None = None,
    judge: bool = False,
    rank_by: str | None = None,
) -> "Comparison | Leaderboard":
    """Compares run B with run A, and writes comparison.json, .md and .html beside B's report.

    With `judge`, B's evaluator also picks the better answer to each case. Else nothing is called.
    With more runs, or a metric to `rank_by`, it gives a leaderboard.
    """
    first, second, *others = (locate(Path(run), with_debug=False) for run in (a, b, *more))
    if others or rank_by:
        from harness.features.experiments.experiment import rank_runs

        if judge:
            raise BadInput.at("--judge", "it takes two runs, and makes no leaderboard. Compare the best two.")
        return rank_runs([first, second, *others], Path(out) if out else None, rank_by)
    with Store.open(first) as store_a, Store.open(second) as store_b:
        pair = RunPair(store_a, store_b)
        comparison = pair.comparison()
        if judge:
            from harness.features.compare.pairwise import judge_pairs, with_judge  # it needs RunPair

            comparison = with_judge(comparison, judge_pairs(first, second), pair.plan)
        folder = Path(out) if out else second
        try:
            folder.mkdir(parents=True, exist_ok=True)
            ComparisonSection(pair.plan, comparison, folder).write(pair.cases(), pair.image)
        except OSError as error:
            problem = msg(
                "the comparison cannot be written here: {cause}. Name another folder with --out.",
                error.strerror,
            )
            raise BadInput.at(shown(folder), problem) from None
    return comparison
