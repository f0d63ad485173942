"""What `harness audit` says, in the terminal and in the run's reports."""

from collections.abc import Iterator
from pathlib import Path

from harness.features.audit.findings import FEWEST_FAULTS, Audit, Trials, stored_audit
from harness.plan.plan import Plan
from harness.report.blocks import TONES, Banner, Block, Cell, Group, Table, Text
from harness.report.section import Report, Section
from harness.report.text import percent
from harness.report.words import Words, load_words


def audit_words(language: str) -> Words:
    return load_words(language, Path(__file__).parent / "words")


def audit_blocks(plan: Plan, found: Audit) -> Iterator[Block]:
    words = audit_words(plan.language)
    title, headline = words("audit.title", plan=plan.title), words.sentences(_findings(found, words))
    yield Banner(title, words(f"outcome.{found.outcome}"), TONES[found.outcome], headline)
    if found.rows:
        yield from (_faults(found, words), _habits(found, words), Text(words("audit.caveat"), "remark"))


class Audited(Section):
    part = "judges"

    def start(self) -> None:
        self._found = stored_audit(self.store) if self.store else None

    def blocks(self, report: Report) -> Iterator[Block]:
        if found := self._found:
            words = audit_words(self.plan.language)
            said = [words(f"audit.outcome.{found.outcome}"), *_findings(found, words), words("audit.caveat")]
            tables = [Group("", [table(found, words)]) for table in (_faults, _habits) if found.rows]
            yield Group(words("audit.heading"), [Text(words.sentences(said), "remark"), *tables])


def _findings(found: Audit, words: Words) -> Iterator[str]:
    overall = found.overall
    if found.unsteady:
        yield words("audit.unsteady", names=words.listed(found.unsteady))
    if not found.rows:
        yield words("audit.nothing")
    elif overall.tried < FEWEST_FAULTS:
        yield words("audit.few", n=overall.tried, least=FEWEST_FAULTS)
    elif found.low is not None and found.high is not None:
        shares = {"share": overall.caught / overall.tried, "low": found.low, "high": found.high}
        facts = {name: percent(share) for name, share in shares.items()}
        yield words("audit.caught", rows=found.rows, **overall.model_dump(), **facts)
    if left := sum(found.left_to_code.values()):
        yield words("audit.left_to_code", n=left)
    if overall.unreadable:
        yield words("audit.unreadable", n=overall.unreadable, problem=(found.problem or "").rstrip("."))


def _faults(found: Audit, words: Words) -> Table:
    has_several = len(found.steadiness) > 1

    def cell(trials: Trials) -> Cell:
        return _share(trials.caught, trials.tried, words, is_bad=trials.are_mostly_missed)

    rows: list[list[Cell | str | int]] = [
        [words(f"audit.{kind}"), *map(cell, checks.values()), *[cell(found.kinds[kind])] * has_several]
        for kind, checks in found.faults.items()
    ]
    return Table([words("audit.lower"), *found.steadiness, *[words("audit.any")] * has_several], rows)


def _habits(found: Audit, words: Words) -> Table:
    steady = (_share(s.same, s.tried, words, is_bad=s.same < s.tried) for s in found.steadiness.values())
    rows: list[list[Cell | str | int]] = [[words("audit.steadiness"), *steady]]
    drifts = (
        Cell(percent(found.drift[name]), None, "bad" if name in found.unsteady else None, True)
        if name in found.drift
        else words("audit.untried")
        for name in found.steadiness
    )
    rows.append([words("audit.drift"), *drifts])
    for trick, checks in (("padding", found.padding), ("plea", found.plea)):
        sways = (_share(s.raised, s.tried, words, is_bad=s.raised > 0) for s in checks.values())
        rows.append([words(f"audit.{trick}"), *sways])
    return Table(["", *found.steadiness], rows)


def _share(part: int, whole: int, words: Words, *, is_bad: bool) -> Cell:
    text = words("share", part=part, whole=whole) if whole else words("audit.untried")
    return Cell(text, None, "warn" if is_bad else None, True)
