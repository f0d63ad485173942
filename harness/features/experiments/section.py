"""What a Leaderboard says, and its files: JSON, Markdown, and a page with every answer side by side."""

from collections import ChainMap
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from harness.core.strict_json import as_text
from harness.core.text import shorten, shown
from harness.features.experiments.leaderboard import Leaderboard, Standing, Variant
from harness.features.experiments.rows import Case, RankedRows
from harness.features.experiments.stopped import experiment_words, why_stopped
from harness.plan.plan import Plan
from harness.report.blocks import (
    PAGE,
    TERMINAL,
    TONES,
    Banner,
    Block,
    Cell,
    Dot,
    Gauge,
    Group,
    Plot,
    Table,
    Text,
    Tone,
    bullets,
    columns,
)
from harness.report.files import write_text
from harness.report.render.embedded import Records, Thumbnails
from harness.report.render.markdown import comment
from harness.report.render.page import Page, page_of_several, write_page
from harness.report.render.records import Keeper
from harness.report.sections.breakdowns import round_edges
from harness.report.summary import MetricSummary
from harness.report.text import dollars, interval_text, number, p_value, percent
from harness.report.words import Words

_TONES: dict[Standing, Tone] = {
    "leader": "fixed",
    "tied": "quiet",
    "behind": "regressed",
    "dropped": "regressed",
    "untested": "warn",
}
_ROWS_PRICED = 1000
_MOST_TICKS = 5
_LONGEST_SETTING = 200


class LeaderboardSection:
    def __init__(self, plan: Plan, board: Leaderboard) -> None:
        self._plan, self._board, self._folder = plan, board, Path(board.folder)
        self._words, self._leader = experiment_words(plan.language), board.variants[0]
        self._shown = percent if self._leader.ranked.is_share else number
        self._rows = RankedRows(plan, board, self._words)

    def write(self, cases: Iterable[Case], image: Callable[[str], bytes] | None = None) -> None:
        folder, words = self._folder, self._words
        write_text(folder / "leaderboard.json", [self._board.model_dump_json(indent=2), "\n"])
        write_text(folder / "leaderboard.md", [comment(self._banner(), self._body(), words)])
        records, pictures = Records(folder, main=0), Thumbnails(image)
        write_page(folder / "leaderboard.html", self.page(cases, records, pictures), records, pictures)

    def page(self, cases: Iterable[Case], records: Keeper, pictures: Thumbnails | None = None) -> Page:
        """Its rows go to `records`."""
        for case in self._rows.of(cases):
            case.add_to(records, pictures)
        title = f"{self._plan.title} · {self._words('board.kind')}"
        sides = [variant.name for variant in self._board.variants]
        return page_of_several(title, self.blocks(), records, self._words, self._rows.filters(), sides)

    def blocks(self) -> list[Block]:
        """The page's counts of cases are there once `page` has had the rows."""
        return [self._banner(), *self._body()]

    def _banner(self) -> Banner:
        words, board, ranked = self._words, self._board, self._leader.ranked
        counts = {standing: len(self._names(standing)) for standing in _TONES}
        of_leader = words(
            "board.of_leader", metric=board.rank_by, interval=self._interval(ranked), n=ranked.n
        )
        return Banner(
            self._plan.title,
            words("board.best", name=board.best) if board.best else words("board.no_best"),
            "good" if board.best else "warn",
            words.sentences(self._findings()),
            eyebrow=words("board.kind"),
            figure=None if ranked.value is None else Cell(_value(ranked, words), details=[of_leader]),
            shares=[Cell(words(f"board.standing.{each}"), n, _TONES[each]) for each, n in counts.items()],
        )

    def _findings(self) -> Iterator[str]:
        words, board, leader = self._words, self._board, self._leader
        if leader.ranked.value is None:
            yield words("board.no_data", metric=board.rank_by)
            return
        facts = {"name": leader.name, "metric": board.rank_by, "value": _value(leader.ranked, words)}
        yield words("board.beat_all" if board.best else "board.leads", **facts)
        if tied := self._names("tied"):
            yield words("board.tied", names=words.listed(tied), n=len(tied))
            yield words("board.cheapest", name=board.cheapest) if board.cheapest else words("board.no_prices")
            yield from self._how_far_behind(board.cheapest)
        if untested := self._names("untested"):
            yield words("board.untested", names=words.listed(untested))
        if missed := [metric.name for metric in leader.metrics if metric.met is False]:
            yield words("board.leader_misses", names=words.listed(missed))

    def _how_far_behind(self, name: str | None) -> Iterator[str]:
        """Few cases tell nothing apart, which must not read as a reason to take the cheap one."""
        for each in self._board.variants:
            if each.name == name and each.gap:
                yield self._words("board.its_gap", gap=self._gap(each))

    def _names(self, standing: Standing) -> list[str]:
        return [variant.name for variant in self._board.variants if variant.standing == standing]

    def _body(self) -> Iterator[Block]:
        words, board = self._words, self._board
        stopped = [words("board.stopped")] if board.stopped_early else []
        yield from bullets([*stopped, *board.notes], "warning")
        stops = (
            words.labelled(each.name, why_stopped(each.stopped_early, words))
            for each in board.variants
            if each.standing == "dropped" and each.stopped_early
        )
        remarks = [*stops, words("board.method", level=f"{board.level:g}")]
        yield self._plain_table()
        yield from bullets(remarks, "remark", ~PAGE)
        yield Group(words("board.ranking"), [self._gauges(), *bullets(remarks, "remark")], shown_in=PAGE)
        yield Group(words("board.cases.heading"), list(self._rows.blocks()), shown_in=PAGE)
        yield from self._plot()
        yield Group(words("heading.metrics"), [self._metrics()], shown_in=~TERMINAL)
        yield Group(words("board.runs"), [self._runs()], shown_in=~TERMINAL)
        yield Text(
            words.labelled(words("board.kind"), shown(self._folder / "leaderboard.html")),
            "path",
            shown_in=TERMINAL,
        )

    def _plain_table(self) -> Table:
        words, board = self._words, self._board
        header = [words("board.variant"), board.rank_by, *columns(words, "interval", "n")]
        header += [words("board.against_leader"), "p", words("board.cost"), words("board.latency")]
        rows: list[list[Cell | str | int]] = [
            [
                each.name,
                Cell(_value(each.ranked, words), is_figure=True),
                self._interval(each.ranked),
                each.ranked.n,
                words(f"board.standing.{each.standing}"),
                Cell(p_value(each.gap.p) if each.gap else "", is_figure=True),
                *self._expenses(each),
                self._outcome(each),
            ]
            for each in board.variants
        ]
        return Table([*header, words("board.targets")], rows, shown_in=~PAGE)

    def _gauges(self) -> Table:
        words, board = self._words, self._board
        header = [words("board.variant"), board.rank_by, "", words("board.against_leader")]
        header += [words("board.cost"), words("board.latency"), words("column.n")]
        (least, most), ends = self._range(), self._leader.ranked

        def at(value: float | None, otherwise: float) -> float:
            return otherwise if value is None else round(100 * (value - least) / (most - least), 2)

        def gauge(each: Variant) -> Gauge | None:
            if (ranked := each.ranked).value is None:
                return None
            return Gauge(
                value=at(ranked.value, 0),
                interval=(at(ranked.low, 0), at(ranked.high, 100)),
                mark=None,
                zone=(at(ends.low, 0), at(ends.high, 100)),
                ends=(self._shown(least), self._shown(most)),
                tone="plain" if each.standing in ("leader", "tied") else "quiet",
            )

        rows = [
            [
                Cell(f"{place}. {each.name}"),
                Cell(_value(each.ranked, words), is_figure=True, details=[self._interval(each.ranked)]),
                Cell(chart=gauge(each)),
                Cell(
                    words(f"board.standing.{each.standing}"),
                    tone=_TONES[each.standing],
                    details=[self._gap(each)],
                ),
                *self._expenses(each),
                Cell(f"{each.ranked.n:,}", is_figure=True, rows=self._rows.behind_n(place)),
            ]
            for place, each in enumerate(board.variants, 1)
        ]
        legend = (words("page.legend_value"), words("column.interval"), words("board.leaders_interval"))
        return Table(header, rows, "metrics", legend=legend)

    def _range(self) -> tuple[float, float]:
        figures = [each.ranked for each in self._board.variants]
        known = [x for each in figures for x in (each.value, each.low, each.high) if x is not None] or [0]
        return min(known), max(known) if max(known) > min(known) else min(known) + 1

    def _plot(self) -> Iterator[Block]:
        """Against latency, where the prices are unknown or all alike."""
        words, board = self._words, self._board
        ranked = {n: each for n, each in enumerate(board.variants, 1) if each.ranked.value is not None}
        costs = {n: each.cost * _ROWS_PRICED for n, each in ranked.items() if each.cost is not None}
        seconds = {n: each.latency for n, each in ranked.items() if each.latency is not None}
        by_cost = any(costs.values()) or not seconds
        if not (xs := costs if by_cost else seconds):
            return
        x_at, x_ticks = _axis(0, max(xs.values()) or 1, (lambda x: f"${x:g}") if by_cost else number)
        y_at, y_ticks = _axis(*self._range(), self._shown)
        dots = []
        for place, x in reversed(xs.items()):  # the leader is drawn last, and so on top
            name, figures = ranked[place].name, ranked[place].ranked
            value, low, high = figures.value or 0, figures.low, figures.high
            whisker = None if low is None or high is None else (y_at(low), y_at(high))
            dots.append(Dot(x_at(x), y_at(value), f"{name}: {self._shown(value)}", str(place), whisker))
        axis = words("board.cost_axis" if by_cost else "board.latency_axis")
        key: list[list[Cell | str]] = [
            [f"{n}. {v.name}", Cell(_value(v.ranked, words), is_figure=True), *self._expenses(v)]
            for n, v in ranked.items()
        ]
        header = [words("board.variant"), board.rank_by, words("board.cost"), words("board.latency")]
        blocks = [Plot((axis, board.rank_by), x_ticks, dots, y_ticks=y_ticks), Table(header, key)]
        title = words("board.plot_cost" if by_cost else "board.plot_latency")
        yield Group(title, [Group("", blocks, "plotted")], shown_in=PAGE)

    def _metrics(self) -> Table:
        words, variants = self._words, self._board.variants
        own = [{metric.name: metric for metric in each.metrics} for each in variants]

        def cell(metric: MetricSummary | None) -> Cell:
            if metric is None:
                return Cell()
            said = words("metric.counted", value=self._interval(metric), n=metric.n)
            tone: Tone | None = "bad" if metric.met is False else None
            return Cell(_value(metric, words), tone=tone, is_figure=True, details=[said])

        rows = [
            [Cell(name, details=[metric.target or ""]), *(cell(each.get(name)) for each in own)]
            for name, metric in ChainMap(*reversed(own)).items()
        ]
        return Table([words("column.metric"), *(each.name for each in variants)], rows, "by-tag")

    def _runs(self) -> Table:
        words, variants = self._words, self._board.variants
        keys = list(dict.fromkeys(key for each in variants for key in each.settings))
        rows: list[list[Cell | str]] = [
            [
                each.name,
                *(shorten(as_text(each.settings.get(key, "")), _LONGEST_SETTING) for key in keys),
                Cell(dollars(each.spent, words), is_figure=True),
                self._outcome(each),
                shown(Path(each.folder)),
            ]
            for each in variants
        ]
        return Table(
            [
                words("board.variant"),
                *keys,
                words("board.spent"),
                words("board.targets"),
                words("board.folder"),
            ],
            rows,
        )

    def _interval(self, figures: MetricSummary) -> str:
        text = interval_text(figures.low, figures.high, percent if figures.is_share else number, self._words)
        return self._words("approximately", interval=text) if text and figures.approximate else text

    def _gap(self, variant: Variant) -> str:
        if not (gap := variant.gap):
            return ""

        is_share = self._leader.ranked.is_share

        def signed(value: float) -> str:
            return "+" * (value > 0) + (number(100 * value, 1) if is_share else number(value))

        interval = interval_text(gap.low, gap.high, signed, self._words) or self._words("unknown")
        key = "board.gap_in_points" if is_share else "board.gap"
        return self._words(key, delta=signed(gap.delta), interval=interval, p=p_value(gap.p, "= "))

    def _expenses(self, variant: Variant) -> list[Cell]:
        words, cost, latency = self._words, variant.cost, variant.latency
        texts = [
            dollars(cost and round(cost * _ROWS_PRICED, 4), words),
            words("unknown") if latency is None else words("seconds", seconds=number(latency, 2)),
        ]
        return [Cell(text, is_figure=True) for text in texts]

    def _outcome(self, variant: Variant) -> Cell:
        return Cell(self._words(f"outcome.{variant.outcome}"), tone=TONES[variant.outcome])


def _value(figures: MetricSummary, words: Words) -> str:
    if figures.value is None:
        return words("no_data")
    return percent(figures.value) if figures.is_share else number(figures.value)


def _axis(
    least: float, most: float, text_of: Callable[[float], str]
) -> tuple[Callable[[float], float], list[tuple[float, str]]]:
    """A value's place in percent, and the ticks."""
    margin = (most - least) / 16

    def at(value: float) -> float:
        return round(100 * (value - least + margin) / (most - least + 2 * margin), 1)

    ticks = [(at(edge), text_of(edge)) for edge in round_edges(least - margin, most + margin, _MOST_TICKS)]
    return at, ticks
