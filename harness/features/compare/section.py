"""What a Comparison says, and its files: JSON, a page, and Markdown short enough for a pull request."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from harness.core.text import shown
from harness.features.compare.comparison import PAGE_NAME, Comparison, RowPair
from harness.features.compare.lists import CASE_LISTS, MOST_IDS, case_lists, id_list
from harness.features.compare.metric_table import MetricTable
from harness.features.compare.preference import preference, preference_blocks
from harness.features.compare.rows import ComparedRows
from harness.plan.plan import Plan
from harness.report.blocks import (
    MARKDOWN,
    PAGE,
    TERMINAL,
    Banner,
    Block,
    Cell,
    Group,
    Quote,
    Table,
    Text,
    Tone,
    bullets,
    columns,
)
from harness.report.files import write_text
from harness.report.render.embedded import Records, Thumbnails
from harness.report.render.markdown import comment
from harness.report.render.page import Page, link_later, page_of_several, write_page
from harness.report.render.records import Keeper
from harness.report.sections.overview import named_agents
from harness.report.text import p_value, percent
from harness.report.words import load_words

MOST_REGRESSED = 40
"""With more, the Markdown could be too long for a comment on a pull request."""
_CASES_IN_BRIEF, _METRICS_IN_BRIEF = 3, 3
GATES: dict[int, tuple[str, Tone]] = {
    0: ("clear", "good"),
    1: ("regression", "bad"),
    3: ("incomplete", "warn"),
}


class _Reason(NamedTuple):
    text: str
    cases: str = ""
    """The name of the list whose ids follow."""


class ComparisonSection:
    def __init__(self, plan: Plan, comparison: Comparison, folder: Path) -> None:
        self._plan, self._found, self._folder = plan, comparison, folder
        self._words = words = load_words(plan.language, Path(__file__).parent / "words")
        self._metrics, self._lists = MetricTable(comparison.metrics, words), case_lists(comparison)

    def write(self, cases: Iterable[RowPair], image: Callable[[str], bytes] | None = None) -> None:
        folder, words = self._folder, self._words
        write_text(folder / "comparison.json", [self._found.model_dump_json(indent=2), "\n"])
        write_text(folder / "comparison.md", [comment(self._banner(), self._body(), words)])
        records, pictures = Records(folder), Thumbnails(image)
        write_page(folder / PAGE_NAME, self.page(cases, records, pictures), records, pictures)
        if shown(folder) == self._found.b:
            with suppress(OSError, UnicodeError):  # the comparison stands without it
                link_later(folder / "report.html", Text(words("page.to_comparison"), href=PAGE_NAME))

    def page(self, cases: Iterable[RowPair], records: Keeper, pictures: Thumbnails | None = None) -> Page:
        """Its rows go to `records`."""
        rows = ComparedRows(self._plan, self._found, self._words)
        for case in rows.of(cases):
            case.add_to(records, pictures)
        title = f"{self._plan.title} · {self._words('page.comparison')}"
        return page_of_several(title, self.blocks(), records, self._words, rows.filters())

    def blocks(self) -> list[Block]:
        return [self._banner(), *self._body()]

    def _banner(self) -> Banner:
        words, found, rows = self._words, self._found, self._found.rows
        gate, tone = GATES[found.exit_code]
        cases = {"compared": rows.compared, "left_out": rows.left_out, "n": rows.compared + rows.left_out}
        left_out = words("compare.left_out", **cases) if rows.left_out else ""
        preferred = preference(found.judge, words)
        winner = self._winner("by_score" if preferred else "winner")
        return Banner(
            words("compare.title", plan=self._plan.title),
            words(f"compare.gate.{'clear_in_part' if gate == 'clear' and left_out else gate}", **cases),
            tone,
            words.sentences([preferred, winner, words("compare.uneven") * rows.is_uneven, left_out]),
            lines=(("A", found.a), ("B", found.b)),
            eyebrow=words("page.comparison"),
            figure=Cell(
                f"{rows.compared:,}",
                details=[words("page.shared", n=rows.compared)],
                rows={"cases": "compared"} if rows.compared else None,
            ),
            shares=[
                Cell(words("page.wins"), rows.wins, "fixed", rows={"cases": "wins"}),
                Cell(words("page.ties"), rows.ties, "quiet", rows={"cases": "ties"}),
                Cell(words("page.losses"), rows.losses, "regressed", rows={"cases": "losses"}),
            ],
        )

    def _body(self) -> Iterator[Block]:
        words, found = self._words, self._found
        for reason in self._reasons():
            yield Text(self._with_ids(reason), "warning", is_bullet=True, shown_in=~PAGE)
            rows, ids = {"cases": reason.cases} if reason.cases else None, self._lists.get(reason.cases, ())
            yield Text(reason.text, "warning", rows=rows, ids=ids, shown_in=PAGE)
        yield from self._metrics.blocks()
        lists = [
            line
            for name in CASE_LISTS
            for line in id_list(words(f"compare.list.{name}"), self._lists[name], {"cases": name}, words)
        ]
        yield from (line for line in lists if line.shown_in != PAGE)
        yield Group(words("compare.cases"), [*lists, *self._left_out()], shown_in=PAGE)
        if found.judge:
            picks = preference_blocks(found.judge, words, self._plan.settings.repeats > 1)
            yield Group(words("compare.judge.heading"), list(picks))
        yield Group(words("compare.regressed"), list(self._regressed()), shown_in=~PAGE)
        runs = bullets([f"A: {found.a}", f"B: {found.b}"], shown_in=MARKDOWN)
        yield Group(words("compare.differs.heading"), [*runs, *self._differences()])
        page = shown(self._folder / PAGE_NAME)
        yield Text(words.labelled(words("compare.written"), page), "path", shown_in=TERMINAL)

    def _left_out(self) -> Iterator[Text]:
        if n := self._found.rows.left_out:
            label = self._words("compare.list.left_out")
            yield Text(self._words("compare.list.counted", label=label, n=n), rows={"cases": "left_out"})

    def in_brief(self) -> Iterator[Block]:
        """For the first screen of B's report."""
        words, found, banner = self._words, self._found, self._banner()
        at_fault = {*found.significant, *(lost.metric for lost in found.lost_targets)}
        moved = [each for each in found.metrics if each.delta]
        moved.sort(key=lambda each: (each.name not in at_fault, each.p or 0))
        runs = words("compare.brief.runs", run=found.a)
        yield Text(words.sentences([banner.outcome + words("full_stop"), runs, banner.headline]))
        reasons = words.sentences(map(self._with_ids, self._reasons()))
        yield from bullets([reasons, *map(self._metrics.in_brief, moved[:_METRICS_IN_BRIEF])])
        rest = len(moved[_METRICS_IN_BRIEF:])
        more = words("compare.brief.more", n=rest) if rest else ""
        lists = [
            line
            for name in ("regressed", "fixed", "improved")
            for line in id_list(words(f"compare.list.{name}"), self._lists[name], None, words)
        ]
        cases = (line.text + words("full_stop") for line in lists if line.shown_in != PAGE)
        yield Text(words.sentences([*cases, more]), is_bullet=True, shown_in=~PAGE)
        yield from (Text(more, shown_in=PAGE), *(line for line in lists if line.shown_in == PAGE))

    def _regressed(self) -> Iterator[Block]:
        """The page has every one among its rows."""
        words, cases = self._words, self._found.regressed_cases
        labels = [*columns(words, "input", "expected"), "A", "B", words("column.why")]
        texts = [[case.input, case.expected, case.a, case.b, case.why] for case in cases]
        for case, said in zip(cases[:_CASES_IN_BRIEF], texts, strict=False):
            lines = "\n".join(words.labelled(*line) for line in zip(labels, said, strict=True) if line[1])
            yield Table((), [(case.id, lines)], shown_in=TERMINAL)
        used = [place for place in range(len(labels)) if any(said[place] for said in texts)]
        rows = [[case.id, *(said[place] for place in used)] for case, said in zip(cases, texts, strict=True)]
        yield Table([words("column.id"), *(labels[place] for place in used)], rows, shown_in=MARKDOWN)
        for output, listed in ((MARKDOWN, len(cases)), (TERMINAL, _CASES_IN_BRIEF)):
            if (more := len(self._found.regressed) - listed) > 0:
                yield Text(words("compare.more_regressed", n=more), "remark", shown_in=output)

    def _winner(self, phrases: str) -> str:
        words, rows = self._words, self._found.rows
        if not (n := rows.compared):
            return ""
        sentence = words(
            f"compare.{phrases}.{self._found.winner}", **rows.model_dump() | {"p": p_value(rows.p, "= ")}
        )
        if self._found.winner != "none":
            return sentence
        if rows.detectable is None:
            return words.sentences([sentence, words("compare.undetectable", n=n)])
        return words.sentences(
            [
                sentence,
                words("compare.detectable", n=n, lead=percent(round(rows.detectable, 2) or rows.detectable)),
            ]
        )

    def _reasons(self) -> Iterator[_Reason]:
        """Why the gate is not clear, and what to beware of."""
        words, found = self._words, self._found
        for each in found.incomplete:
            facts = {"names": words.listed(each.ids, MOST_IDS), "agents": named_agents(each.agents, words)}
            text = words(f"compare.obstacle.{each.kind}", n=len(each.ids), **facts)
            yield _Reason(text, each.kind if each.kind in self._lists else "")
        yield from map(_Reason, found.alerts)
        if found.winner == "a":
            yield _Reason(words("compare.cause.rows", p=p_value(found.rows.p, "= ")))
        if found.significant:
            names, p = words.listed(found.significant), p_value(found.regression_p, "= ")
            yield _Reason(words("compare.cause.significant", names=names, p=p))
        for lost in found.lost_targets:
            noise = words("compare.cause.within_noise") if lost.within_noise else ""
            yield _Reason(words.sentences([words("compare.cause.target", name=lost.metric), noise]))
        if found.critical:
            yield _Reason(words("compare.cause.critical", n=len(found.critical)), "critical")
        if found.causes:
            yield _Reason(words("compare.cause.guarantee"))
        if found.evaluator_changed:
            yield _Reason(words("compare.evaluator_changed"))

    def _with_ids(self, reason: _Reason) -> str:
        if not (ids := self._lists.get(reason.cases)):
            return reason.text
        named = self._words("compare.ids", n=len(ids), ids=self._words.listed(ids, MOST_IDS))
        return self._words.labelled(reason.text, named)

    def _differences(self) -> Iterator[Block]:
        for each in self._found.differences:
            what = self._words(f"compare.differs.{each.what}")
            yield Text(self._words("compare.differs.line", what=what, a=each.a, b=each.b))
            yield Quote("", each.diff, is_diff=True)
        if not self._found.differences:
            yield Text(self._words("compare.differs.nothing"))
