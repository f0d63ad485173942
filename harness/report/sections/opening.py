"""The first screen: whether the agent can ship, the outcome, and what to beware of."""

from collections.abc import Iterator
from typing import Any

from harness.report.blocks import (
    EVERYWHERE,
    MARKDOWN,
    PAGE,
    TERMINAL,
    TONES,
    WORKBOOK,
    Banner,
    Block,
    Cell,
    Group,
    Text,
    Tone,
)
from harness.report.section import Report, Section
from harness.report.sections.metrics import Metrics, trend
from harness.report.sections.overview import bullets_with_links, execution, with_interval
from harness.report.summary import Summary
from harness.report.text import interval_text, percent
from harness.store.store import RunFacts

_ANSWERS: dict[str, Tone] = {"ready": "good", "not_ready": "bad", "unknown": "warn"}
STATUS_TONES = TONES.copy()
STATUS_TONES.update({"evaluator_error": "unjudged", "pending": "quiet"})


class Shipping(Section):
    """Stricter than the outcome, which knows only the targets."""

    part = "ship"
    shown_in = MARKDOWN

    def summary(self, facts: RunFacts) -> dict[str, Any]:
        self._is_partial = bool(facts.is_debug or facts.cases == facts.limit or facts.tags or facts.failed_in)
        return {}

    def blocks(self, report: Report) -> Iterator[Block]:
        answer = self.answer(report.summary)
        why = self.words.sentences([*answer.details, self.rows(report.summary)])
        yield Banner("", answer.text, answer.tone or "plain", why)

    def answer(self, summary: Summary) -> Cell:
        """Its details give a reason that the outcome does not."""
        baseline = summary.baseline.gate if summary.baseline else "clear"
        doubts = {
            "alerts": summary.alerts,
            "partial": self._is_partial,
            "baseline": baseline != "clear",
            "no_targets": not any(metric.target and metric.level != "L1" for metric in summary.metrics),
        }
        if baseline == "regression":
            answer, reasons = "not_ready", ["regression"]
        elif summary.outcome != "pass":
            answer, reasons = "not_ready" if summary.outcome == "fail" else "unknown", []
        else:
            reasons = [name for name, holds in doubts.items() if holds]
            answer = "unknown" if reasons else "ready"
        details = [self.words(f"ship.{reason}") for reason in reasons]
        if summary.outcome == "incomplete" and (missed := sum(m.met is False for m in summary.metrics)):
            details.append(self.words("ship.missed_so_far", n=missed))
        return Cell(self.words(f"ship.{answer}"), tone=_ANSWERS[answer], details=details)

    def rows(self, summary: Summary) -> str:
        words, rows = self.words, summary.rows
        lacking = rows.total - rows.measured
        said = [words("ship.unmeasured", n=lacking)] if lacking else []
        if summary.pass_rate is not None:
            rate = with_interval(summary.pass_rate, summary.pass_rate_interval, words)
            said.insert(0, words("ship.rows", passed=rows.passed, n=rows.measured, rate=rate))
        return words.sentences(said)


class Opening(Section):
    part = "outcome"
    shown_in = EVERYWHERE

    def blocks(self, report: Report) -> Iterator[Block]:
        words, summary, rows = self.words, report.summary, report.summary.rows
        interval = interval_text(*summary.pass_rate_interval, percent, words)
        of_measured = words("page.pass_rate", n=rows.measured, interval=interval)
        passes = trend([*report.earlier, summary], lambda run: run.rows.pass_rate, percent)
        shipping, metrics = report.section(Shipping), report.section(Metrics)
        yield Banner(
            self.plan.title,
            words(f"outcome.{summary.outcome}"),
            TONES[summary.outcome],
            report.headline,
            ship=shipping.answer(summary),
            eyebrow=f"{words('page.kind')} · {summary.started:%Y-%m-%d %H:%M %Z}",
            goal=self.plan.goal,
            figure=None
            if summary.pass_rate is None
            else Cell(percent(summary.pass_rate), details=[of_measured]),
            shares=[
                Cell(words(f"status.{status}"), n, STATUS_TONES[status], rows={"status": status})
                for status, n in rows.by_status.items()
            ],
            trend=Cell(words("page.trend_of", n=len(passes.points)), chart=passes) if passes else None,
            targets=[
                Cell(
                    line.metric.name,
                    tone=TONES.get(line.figures.met, "warn"),
                    details=[
                        line.value,
                        words.labelled(line.figures.target, line.result or words("no_data")),
                    ],
                    links=metrics.against(line) if line.figures.met is False else (),
                )
                for line in sorted(metrics.lines, key=lambda line: bool(line.figures.met))
                if line.figures.target
            ],
        )
        yield from (Text(alert, "warning") for alert in summary.alerts)
        if report.can_resume:
            yield Text(words("headline.resume"), "warning", shown_in=MARKDOWN | PAGE)
        yield Text(shipping.rows(summary), shown_in=WORKBOOK)
        yield Text(words.sentences(list(execution(summary, words))[:2]), shown_in=TERMINAL)


class Notes(Section):
    part = "notes"

    def blocks(self, report: Report) -> Iterator[Block]:
        notes = bullets_with_links(report.summary.lesser_notes, report.summary, self.words)
        yield Group(self.words("heading.notes"), list(notes))


class Goal(Section):
    part = "goal"
    shown_in = MARKDOWN | WORKBOOK

    def blocks(self, report: Report) -> Iterator[Block]:
        yield Group(self.words("heading.goal"), [Text(self.plan.goal, "markdown")])
