"""The sections of a run's report, and the writing of it from the store."""

from collections.abc import Iterator
from contextlib import contextmanager
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from harness.core.errors import RunStopped
from harness.core.language import msg
from harness.core.text import shown
from harness.plan.plan import Plan
from harness.scoring.ground_truth import LabelReadings
from harness.store.store import RunFacts, Store

if TYPE_CHECKING:
    from harness.report.section import Report, Section
    from harness.report.write import Reporter

# Within a part of the report, sections stand in this order. They are named and not imported,
# so that a run makes its first calls before it loads them.
SECTIONS = (
    "harness.report.sections.opening:Shipping",
    "harness.report.sections.opening:Opening",
    "harness.features.compare.baseline:Baseline",
    "harness.report.sections.causes:Causes",
    "harness.report.sections.opening:Notes",
    "harness.report.sections.opening:Goal",
    "harness.report.sections.overview:Execution",
    "harness.report.sections.overview:ReusedAnswers",
    "harness.report.sections.reuse:ReusedCalls",
    "harness.report.sections.overview:KnownFailureCases",
    "harness.report.sections.overview:UnconfirmedLabels",
    "harness.report.sections.problems:CaseFaults",
    "harness.report.sections.metrics:Metrics",
    "harness.features.calibrate.reliability:Reliability",
    "harness.features.calibrate.on_rows:LabelledRows",
    "harness.report.sections.judging:Judges",
    "harness.features.audit.section:Audited",
    "harness.report.sections.overview:Caveats",
    "harness.report.sections.problems:ErrorCodes",
    "harness.report.sections.menus:BrokenRules",
    "harness.features.patterns.section:Patterns",
    "harness.report.sections.problems:WordCounts",
    "harness.report.sections.judging:FailedItems",
    "harness.report.sections.problems:WorstRows",
    "harness.report.sections.problems:UnmeasuredRows",
    "harness.features.explain.section:Explained",
    "harness.report.sections.tags:Tags",
    "harness.report.sections.menus:FieldValues",
    "harness.report.sections.breakdowns:Confusions",
    "harness.report.sections.plots:ExpectedAgainstActual",
    "harness.report.sections.plots:RocCurves",
    "harness.report.sections.breakdowns:Distributions",
    "harness.report.sections.problems:UnreadableReplies",
    "harness.report.sections.provenance:Origin",
    "harness.report.sections.provenance:Files",
)
_OF_EXPERIMENTS = {
    "variant": "harness.features.experiments.stopped:OfVariant",
    "stopped_early": "harness.features.experiments.stopped:StoppedEarly",
}
"""By the fact of a run that calls for them."""


def sections(plan: Plan, store: Store | None = None) -> list["Section"]:
    facts = store.facts if store else None
    further = [name for fact, name in _OF_EXPERIMENTS.items() if getattr(facts, fact, None)]
    return [resolve_name(name)(plan, store) for name in (*SECTIONS, *further)]


def written(store: Store, facts: RunFacts, own: Plan, under: Plan | None = None) -> "Report":
    with told_plainly(store):
        return reporter_of(store, own, under).finish(facts, {})


def reporter_of(
    store: Store, own: Plan, under: Plan | None = None, readings: LabelReadings | None = None
) -> "Reporter":
    from harness.report.write import Reporter

    return Reporter(store, sections(under or own, store), own, under, readings)


@contextmanager
def told_plainly(store: Store) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise RunStopped(
            msg(
                "the reports cannot be written: {cause}. What was answered is kept. Put that right, then: "
                "harness resume {folder}",
                error.strerror,
                shown(store.folder),
            )
        ) from None
