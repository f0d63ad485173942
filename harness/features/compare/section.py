"""What a Comparison says, and its files: JSON, a page, and Markdown short enough for a pull request."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from harness.core.result import Result
from harness.core.text import shorten, shown, well_formed
from harness.features.compare.comparison import Comparison, MetricChange, RegressedCase, RowPair
from harness.metrics.paired import LEVEL
from harness.plan.plan import Plan
from harness.report.blocks import (
    MARKDOWN,
    PAGE,
    TERMINAL,
    TONES,
    Banner,
    Block,
    Cell,
    Gauge,
    Group,
    Quote,
    Table,
    Text,
    Tone,
    bullets,
    columns,
)
from harness.report.files import write_text
from harness.report.render.embedded import Records
from harness.report.render.markdown import comment
from harness.report.render.page import write_page
from harness.report.row import Row, keyed_lines
from harness.report.sections.overview import named_agents
from harness.report.text import number, p_value, percent, printable
from harness.report.words import Words, load_words

CASE_LISTS = (
    "regressed",
    "fixed",
    "changed",
    "only_a",
    "only_b",
    "unmeasured_a",
    "unmeasured_b",
    "partly_measured",
)
MOST_REGRESSED = 40
"""With more, the Markdown could be too long for a comment on a pull request."""
_MOST_IDS = 15
_LONGEST_TEXT = 250
_CASES_IN_BRIEF, _METRICS_IN_BRIEF = 3, 3
GATES: dict[int, tuple[str, Tone]] = {
    0: ("clear", "good"),
    1: ("regression", "bad"),
    3: ("incomplete", "warn"),
}


class ComparisonSection:
    def __init__(self, plan: Plan, comparison: Comparison, folder: Path) -> None:
        self._plan, self._found, self._folder = plan, comparison, folder
        self._words = load_words(plan.language, Path(__file__).parent / "words")

    def write(self, rows: Iterable[RowPair]) -> None:
        folder, words, records = self._folder, self._words, Records(self._folder)
        write_text(folder / "comparison.json", [self._found.model_dump_json(indent=2), "\n"])
        write_text(folder / "comparison.md", [comment(self._banner(), self._body(), words)])
        for pair in rows:
            a, b = (Row(typical(results), self._plan, words) for results in (pair.a, pair.b))
            records.add(
                [a, b],
                is_urgent=pair.move != "same",
                name=printable(pair.id),
                change="different" if pair.move == "same" and a.answer != b.answer else pair.move,
                repeats=[repeats_text(results, words) for results in (pair.a, pair.b)],
            )
        title = f"{self._plan.title} · {words('page.comparison')}"
        write_page(folder / "comparison.html", title, self.blocks(), records, words)

    def blocks(self) -> list[Block]:
        return [self._banner(), *self._body()]

    def _banner(self) -> Banner:
        words, found, rows = self._words, self._found, self._found.rows
        gate, tone = GATES[found.exit_code]
        cases = {"compared": rows.compared, "left_out": rows.left_out, "n": rows.compared + rows.left_out}
        left_out = words("compare.left_out", **cases) if rows.left_out else ""
        return Banner(
            words("compare.title", plan=self._plan.title),
            words(f"compare.gate.{'clear_in_part' if gate == 'clear' and left_out else gate}", **cases),
            tone,
            words.sentences([self._winner(), words("compare.uneven") if rows.is_uneven else "", left_out]),
            lines=(("A", found.a), ("B", found.b)),
            eyebrow=words("page.comparison"),
            figure=Cell(f"{rows.compared:,}", details=[words("page.shared", n=rows.compared)]),
            shares=[
                Cell(words("page.wins"), rows.wins, "fixed"),
                Cell(words("page.ties"), rows.ties, "quiet"),
                Cell(words("page.losses"), rows.losses, "regressed"),
            ],
        )

    def _body(self) -> Iterator[Block]:
        words, found = self._words, self._found
        yield from bullets(self._reasons(), "warning")
        header = [
            words("column.metric"),
            "A",
            "B",
            words("compare.change"),
            words("column.interval"),
            "p",
            "n",
            words("column.target"),
        ]
        lines = [*self._judged(), *self._id_lists()]
        rows = [[*self._metric(change), self._target(change)] for change in found.metrics]
        yield Table(header, rows, shown_in=~PAGE)
        yield from bullets([*self._whole_runs(), *lines], shown_in=~PAGE)
        yield Group(words("heading.metrics"), [self._with_gauges(), *bullets(lines, "remark")], shown_in=PAGE)
        yield Group(words("compare.regressed"), list(self._regressed()), shown_in=~PAGE)
        runs = bullets([f"A: {found.a}", f"B: {found.b}"], shown_in=MARKDOWN)
        yield Group(words("compare.differs.heading"), [*runs, *self._differences()])
        page = shown(self._folder / "comparison.html")
        yield Text(words.labelled(words("compare.written"), page), "path", shown_in=TERMINAL)

    def in_brief(self) -> list[str]:
        """For the first screen of B's report."""
        words, found, banner = self._words, self._found, self._banner()
        at_fault = {*found.significant, *(lost.metric for lost in found.lost_targets)}
        moved = [each for each in found.metrics if each.delta]
        moved.sort(key=lambda each: (each.name not in at_fault, each.p or 0))
        runs = words("compare.brief.runs", run=found.a)
        lines = [words.sentences([banner.outcome + words("full_stop"), runs, banner.headline])]
        lines.append(words.sentences(self._reasons()))
        for change in moved[:_METRICS_IN_BRIEF]:
            name, a, b, delta, interval, p, n = (cell.text for cell in self._metric(change))
            figures = words("pause").join(filter(None, [delta, interval, f"p {p}", f"n {n}"]))
            lines.append(words("compare.brief.metric", name=name, a=a, b=b, figures=figures))
        more = (
            words("compare.brief.more", n=len(moved) - _METRICS_IN_BRIEF) if moved[_METRICS_IN_BRIEF:] else ""
        )
        cases = (line + words("full_stop") for line in self._id_lists(("regressed", "fixed")))
        return [*lines, words.sentences([*cases, more])]

    def _target(self, change: MetricChange) -> Cell:
        if not change.target:
            return Cell()
        a, b = (
            self._words("no_data" if met is None else "metric.met" if met else "metric.missed")
            for met in (change.met_a, change.met_b)
        )
        result = self._words.labelled(change.target, b if a == b else f"{a} → {b}")
        return Cell(result, tone=TONES.get(change.met_b))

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

    def _winner(self) -> str:
        words, rows = self._words, self._found.rows
        if not (n := rows.compared):
            return ""
        sentence = words(
            f"compare.winner.{self._found.winner}", **rows.model_dump() | {"p": p_value(rows.p, "= ")}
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

    def _judged(self) -> Iterator[str]:
        """What the evaluator made of the answers side by side."""
        words, found = self._words, self._found.judge
        if not found:
            return
        if found.win_rate is not None and found.low is not None and found.high is not None:
            facts = found.model_dump(include={"wins", "losses", "ties"}) | {"p": p_value(found.p, "= ")}
            facts |= {name: percent(getattr(found, name)) for name in ("win_rate", "low", "high")}
            yield words.sentences(
                [words(f"compare.judge.{found.winner}"), words("compare.judge.rate", **facts)]
            )
        if found.position_bias is not None:
            bias = f"{found.position_bias * 100:+z.0f}"
            swayed = words("compare.judge.swayed") if found.position_bias_p < LEVEL else ""
            yield words.sentences([words("compare.judge.position", bias=bias, splits=found.splits), swayed])
        for side in ("a", "b"):
            if ids := [case.id for case in found.decided if case.better == side]:
                yield words("compare.judge.prefers", side=side.upper(), ids=words.listed(ids, _MOST_IDS))
        if found.unmeasured:
            yield words.sentences(
                [words("compare.judge.unmeasured", n=found.unmeasured), found.problem or ""]
            )

    def _reasons(self) -> Iterator[str]:
        """Why the gate is not clear, and what to beware of."""
        words, found = self._words, self._found
        for obstacle in found.incomplete:
            ids, agents = words.listed(obstacle.ids, _MOST_IDS), named_agents(obstacle.agents, words)
            yield words(f"compare.obstacle.{obstacle.kind}", ids=ids, agents=agents)
        yield from found.alerts
        if found.winner == "a":
            yield words("compare.cause.rows", p=p_value(found.rows.p, "= "))
        if found.significant:
            names = words.listed(found.significant)
            yield words("compare.cause.significant", names=names, p=p_value(found.regression_p, "= "))
        for lost in found.lost_targets:
            noise = words("compare.cause.within_noise") if lost.within_noise else ""
            yield words.sentences([words("compare.cause.target", name=lost.metric), noise])
        if found.critical:
            yield words("compare.cause.critical", ids=words.listed(found.critical, _MOST_IDS))
        if found.causes:
            yield words("compare.cause.guarantee")
        if found.evaluator_changed:
            yield words("compare.evaluator_changed")

    def _whole_runs(self) -> Iterator[str]:
        for change in self._found.metrics:
            for side in "ab":
                if own := self._own(change, side):
                    yield self._words("compare.whole_run.line", name=change.name, side=side.upper(), own=own)

    def _own(self, change: MetricChange, side: str) -> str:
        """The run's own figure, where that is not the one over the compared cases."""
        shared, own = (self._value(change, getattr(change, key)) for key in (side, f"own_{side}"))
        met = getattr(change, f"own_met_{side}")
        if own == shared and met == getattr(change, f"met_{side}"):
            return ""
        result = "" if met is None else self._words("metric.met" if met else "metric.missed")
        return self._words("compare.whole_run.figure", figure=self._words.listed(filter(None, [own, result])))

    def _value(self, change: MetricChange, figure: float | None) -> str:
        if figure is None:
            return self._words("no_data")
        return percent(figure) if change.is_share else number(figure)

    def _id_lists(self, names: Sequence[str] = CASE_LISTS) -> Iterator[str]:
        words = self._words
        for name in names:
            if ids := getattr(self._found, name):
                label = words(f"compare.list.{name}")
                yield words("compare.list.line", label=label, n=len(ids), ids=words.listed(ids, _MOST_IDS))

    def _differences(self) -> Iterator[Block]:
        for each in self._found.differences:
            what = self._words(f"compare.differs.{each.what}")
            yield Text(self._words("compare.differs.line", what=what, a=each.a, b=each.b))
            yield Quote("", each.diff, is_diff=True)
        if not self._found.differences:
            yield Text(self._words("compare.differs.nothing"))

    def _metric(self, change: MetricChange) -> list[Cell]:
        words, is_in_points = self._words, change.is_share

        def signed(figure: float | None) -> str:
            if figure is None:
                return words("unknown")
            return ("+" if figure > 0 else "") + (number(figure * 100, 1) if is_in_points else number(figure))

        delta = "" if change.delta is None else signed(change.delta)
        interval = words("range", low=signed(change.low), high=signed(change.high))
        if change.low is None and change.high is None:
            interval = ""
        return [
            Cell(change.name),
            *(Cell(self._value(change, figure), is_figure=True) for figure in (change.a, change.b)),
            Cell(
                words("compare.points", points=delta) if delta and is_in_points else delta,
                None,
                _tone(change),
                True,
            ),
            Cell(words("approximately", interval=interval) if interval and change.approximate else interval),
            Cell("" if change.p is None else p_value(change.p), is_figure=True),
            Cell(f"{change.n:,}", is_figure=True),
        ]

    def _with_gauges(self) -> Table:
        words, changes, rows = self._words, self._found.metrics, []

        def against_target(value: Cell, met: bool | None, own: str) -> Cell:
            result = [] if met is None else [words("metric.met" if met else "metric.missed")]
            return replace(value, tone=TONES.get(met), details=[*result, own] if own else result)

        # Changes in rates share one scale, so that they can be compared by eye.
        of_rates = _widest([change for change in changes if change.is_share])
        for change in changes:
            name, a, b, delta, interval, p, n = self._metric(change)
            scale = (of_rates, 100) if change.is_share else (_widest([change]), 1)
            rows.append(
                [
                    replace(name, details=[change.measure]),
                    replace(delta, tone=None, details=[interval.text]),
                    Cell(chart=_gauge(change, *scale)),
                    Cell(change.target or ""),
                    against_target(a, change.met_a, self._own(change, "a")),
                    against_target(b, change.met_b, self._own(change, "b")),
                    *(p, n),
                ]
            )
        header = [
            words("column.metric"),
            words("page.change"),
            "",
            words("column.target"),
            "A",
            "B",
            "p",
            words("column.n"),
        ]
        legend = (words("page.change"), words("column.interval"), words("page.wins"))
        return Table(header, rows, "metrics", legend=legend)


def _widest(changes: Sequence[MetricChange]) -> float:
    widest = max((abs(x or 0) for c in changes for x in (c.delta, c.low, c.high)), default=0)
    return float(f"{widest * 1.15:.2g}") or 1


def _gauge(change: MetricChange, widest: float, unit: int) -> Gauge | None:
    """No change is in the middle. The zone is the better side."""
    if change.delta is None:
        return None
    end = number(widest * unit)

    def at(value: float | None, otherwise: float = 0) -> float:
        return otherwise if value is None else round(50 + 50 * value / widest, 2)

    has_interval = change.low is not None or change.high is not None
    return Gauge(
        value=at(change.delta),
        interval=(at(change.low, 0), at(change.high, 100)) if has_interval else None,
        mark=50,
        zone={True: (50, 100), False: (0, 50), None: None}[change.is_higher_better],
        ends=(f"-{end}", f"+{end}"),
        tone=_tone(change) or "quiet",
    )


def _tone(change: MetricChange) -> Tone | None:
    if change.p is None or change.p >= LEVEL or not change.delta or change.is_higher_better is None:
        return None
    return "good" if (change.delta > 0) == change.is_higher_better else "bad"


def regressed_case(pair: RowPair, plan: Plan) -> RegressedCase:
    words = load_words(plan.language)
    a, b = (Row(typical(results), plan, words) for results in (pair.a, pair.b))
    case = b.result.case
    scores = " → ".join(number(row.result.score or 0, 2) for row in (a, b))
    texts = {
        "input": b.gist or b.input,
        "expected": ""
        if case.ground_truth is None
        else keyed_lines(case.ground_truth, plan.names.of_label).replace("\n", words("pause")),
        "a": "\n".join(filter(None, [a.calls, a.answer])),
        "b": "\n".join(filter(None, [b.calls, b.answer])),
        "why": words.sentences(b.reasons) or words.labelled(words("column.score"), scores),
    }
    cut = {name: well_formed(shorten(text, _LONGEST_TEXT)) for name, text in texts.items()}
    return RegressedCase(id=pair.id, **cut)


def typical(repeats: Sequence[Result]) -> Result:
    """The median repeat, which has failed just where most have."""
    measured = [result for result in repeats if result.is_measured] or repeats
    return sorted(measured, key=lambda r: (r.status == "passed", r.score or 0))[len(measured) // 2]


def repeats_text(repeats: Sequence[Result], words: Words) -> str:
    passed = sum(result.status == "passed" for result in repeats)
    return words("page.repeats", passed=passed, n=len(repeats)) if len(repeats) > 1 else ""
