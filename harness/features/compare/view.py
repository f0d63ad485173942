"""A Comparison in words, which the terminal, Markdown and the page each draw in their own way."""

from collections.abc import Iterator
from pathlib import Path

from rich.console import Console
from rich.padding import Padding

from harness.core.text import shown
from harness.features.compare.comparison import Comparison, MetricChange
from harness.metrics.paired import LEVEL
from harness.plan.plan import Plan
from harness.report.console import STYLES, plain, print_heading, print_table
from harness.report.metric_lines import share_names
from harness.report.tables import Cell, Table, Tone
from harness.report.text import number, percent
from harness.report.words import load_words

_MOST_IDS = 15
_GATES: dict[int, tuple[str, Tone]] = {
    0: ("clear", "good"),
    1: ("regression", "bad"),
    3: ("incomplete", "warn"),
}


class ComparisonView:
    def __init__(self, plan: Plan, comparison: Comparison) -> None:
        self.comparison = comparison
        self.words = load_words(plan.language, Path(__file__).parent / "words")
        self.title = self.words("compare.title", plan=plan.title)
        gate, self.tone = _GATES[comparison.exit_code]
        self.gate = self.words(f"compare.gate.{gate}")
        self._shares = share_names(plan)

    def winner(self) -> str:
        words, rows = self.words, self.comparison.rows
        if not (n := rows.wins + rows.losses + rows.ties):
            return ""
        sentence = words(
            f"compare.winner.{self.comparison.winner}", **rows.model_dump() | {"p": _p(rows.p, "= ")}
        )
        if self.comparison.winner != "none":
            return sentence
        if rows.detectable is None:
            return words.sentences([sentence, words("compare.undetectable", n=n)])
        return words.sentences(
            [
                sentence,
                words("compare.detectable", n=n, lead=percent(round(rows.detectable, 2) or rows.detectable)),
            ]
        )

    def judged(self) -> Iterator[str]:
        """What the evaluator made of the answers side by side."""
        words, found = self.words, self.comparison.judge
        if not found:
            return
        if found.win_rate is not None and found.low is not None and found.high is not None:
            facts = found.model_dump(include={"wins", "losses", "ties"}) | {"p": _p(found.p, "= ")}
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

    def reasons(self) -> Iterator[str]:
        """Why the gate is not clear, and what to beware of."""
        words, found = self.words, self.comparison
        for obstacle in found.incomplete:
            yield words(f"compare.obstacle.{obstacle.kind}", ids=words.listed(obstacle.ids, _MOST_IDS))
        if "significant" in found.causes:
            names = words.listed(found.significant)
            yield words("compare.cause.significant", names=names, p=_p(found.regression_p, "= "))
        for lost in found.lost_targets:
            noise = words("compare.cause.within_noise") if lost.within_noise else ""
            yield words.sentences([words("compare.cause.target", name=lost.metric), noise])
        if found.critical:
            yield words("compare.cause.critical", ids=words.listed(found.critical, _MOST_IDS))
        if found.causes:
            yield words("compare.cause.guarantee")
        if found.evaluator_changed:
            yield words("compare.evaluator_changed")

    def metrics(self) -> Table:
        words = self.words
        header = [
            words("column.metric"),
            "A",
            "B",
            words("compare.change"),
            words("column.interval"),
            "p",
            "n",
        ]
        return Table.of(header, [self._metric(change) for change in self.comparison.metrics])

    def id_lists(self) -> Iterator[str]:
        words = self.words
        for name in ("regressed", "fixed", "changed", "only_a", "only_b"):
            if ids := getattr(self.comparison, name):
                label = words(f"compare.list.{name}")
                yield words("compare.list.line", label=label, n=len(ids), ids=words.listed(ids, _MOST_IDS))

    def differences(self) -> Iterator[tuple[str, str]]:
        """(sentence, diff)"""
        for each in self.comparison.differences:
            what = self.words(f"compare.differs.{each.what}")
            yield self.words("compare.differs.line", what=what, a=each.a, b=each.b), each.diff
        if not self.comparison.differences:
            yield self.words("compare.differs.nothing"), ""

    def _metric(self, change: MetricChange) -> list[Cell | str | int]:
        words, is_in_points = self.words, change.name in self._shares

        def value(figure: float | None) -> Cell:
            text = words("no_data") if figure is None else percent(figure) if is_in_points else number(figure)
            return Cell(text, is_figure=True)

        def signed(figure: float | None) -> str:
            if figure is None:
                return words("unknown")
            return ("+" if figure > 0 else "") + (number(figure * 100, 1) if is_in_points else number(figure))

        delta = "" if change.delta is None else signed(change.delta)
        interval = words("range", low=signed(change.low), high=signed(change.high))
        if change.low is None and change.high is None:
            interval = ""
        return [
            *(change.name, value(change.a), value(change.b)),
            Cell(
                words("compare.points", points=delta) if delta and is_in_points else delta,
                None,
                _tone(change),
                True,
            ),
            words("approximately", interval=interval) if interval and change.approximate else interval,
            Cell("" if change.p is None else _p(change.p), is_figure=True),
            change.n,
        ]


def _tone(change: MetricChange) -> Tone | None:
    if change.p is None or change.p >= LEVEL or not change.delta or change.is_higher_better is None:
        return None
    return "good" if (change.delta > 0) == change.is_higher_better else "bad"


def _p(p: float, equals: str = "") -> str:
    return "< 0.0001" if p < 0.0001 else f"{equals}{p:.2g}"


_MOST_DIFF_LINES = 20
_DIFF_STYLES = {"+": "green", "-": "red", "@": "dim"}


def print_comparison(plan: Plan, comparison: Comparison, folder: Path, console: Console) -> None:
    view = ComparisonView(plan, comparison)
    console.print()
    console.print(plain(f" {view.gate} ", f"bold reverse {STYLES[view.tone]}"), plain(view.title, "bold"))
    console.print(plain(f"A: {comparison.a}\nB: {comparison.b}\n", "dim"), soft_wrap=True)
    for sentence in filter(None, (view.winner(), *view.reasons(), *view.judged())):
        console.print(plain(sentence))
    print_table(console, view.metrics())
    if lines := "\n".join(view.id_lists()):
        console.print(plain(f"\n{lines}"))
    print_heading(console, view.words("compare.differs.heading"))
    for sentence, diff in view.differences():
        console.print(Padding.indent(plain(sentence), 2))
        for line in diff.splitlines()[:_MOST_DIFF_LINES]:
            console.print(Padding.indent(plain(line, _DIFF_STYLES.get(line[:1], "")), 4))
    place = view.words(
        "labelled", label=view.words("compare.written"), text=shown(folder / "comparison.html")
    )
    console.print(plain(f"\n{place}"), soft_wrap=True)
