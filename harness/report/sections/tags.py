"""The metrics and the failures of each tag."""

from collections import Counter
from collections.abc import Iterator
from functools import cached_property

from harness.core.result import Result
from harness.core.values import distinct
from harness.metrics.tally import Tally
from harness.report.blocks import (
    MARKDOWN,
    PAGE,
    Bar,
    Block,
    Cell,
    Group,
    Sheet,
    Table,
    Text,
    columns,
    share_cell,
)
from harness.report.row import Row
from harness.report.section import Report, Section, tally_of
from harness.report.sections.metrics import FIGURE_COLUMNS, MetricLine, metric_lines
from harness.report.sections.problems import answer_codes

_MOST_TAGS = 50
_MOST_COUNTED = 10_000
_MOST_CODES_OF_A_TAG = 5
_TAG_SHEET_WIDTHS = (24, 30, 12, 12, 12, 26, 12, 12)


class _Tag:
    """Only the first few have a tally, which is slow. Every one's failures are counted."""

    def __init__(self, name: str, tally: Tally | None) -> None:
        self.name, self.tally = name, tally
        self.errors: Counter[str] = Counter()
        self.total = self.measured = self.failed = 0

    def add(self, result: Result) -> None:
        if self.tally:
            self.tally.add(result)
        self.total += 1
        self.measured += result.is_measured
        self.failed += result.status == "failed"
        if result.findings:
            self.errors.update(answer_codes(result))


class Tags(Section):
    def start(self) -> None:
        self._tags: dict[str, _Tag] = {}

    def add(self, row: Row) -> None:
        tags = self._tags
        for name in distinct(row.result.case.tags):
            if name not in tags and len(tags) < _MOST_COUNTED:
                tally = tally_of(self.plan.metrics, self.early_stop) if len(tags) < _MOST_TAGS else None
                tags[name] = _Tag(name, tally)
            if name in tags:
                tags[name].add(row.result)

    @cached_property
    def _lines(self) -> dict[str, list[MetricLine]]:
        tallies = {tag.name: tag.tally for tag in self._tags.values() if tag.tally}
        return {name: metric_lines(self.plan, tally, self.words) for name, tally in tallies.items()}

    def blocks(self, report: Report) -> Iterator[Block]:
        if not (by_tag := self._lines):
            return
        words, more = self.words, report.more("tags", _MOST_TAGS * (len(self._tags) > _MOST_TAGS))
        header = [words("column.tag"), *(metric.name for metric in self.plan.metrics)]
        brief = [[Cell(tag), *map(self._counted, lines)] for tag, lines in by_tag.items()]
        detailed = [
            [self._named(tag), *(self._detailed(tag, line) for line in lines)]
            for tag, lines in by_tag.items()
        ]
        intervals = words("metric.tag_intervals", workbook=report.workbook)
        metrics = [
            Table(header, brief, shown_in=MARKDOWN),
            Text(words.sentences([intervals, more]), shown_in=MARKDOWN),
            Table(header, detailed, "by-tag", shown_in=PAGE),
            Text(more, "remark", shown_in=PAGE),
        ]
        yield Group(words("heading.metrics_by_tag"), metrics, "wide")
        yield Group(words("heading.failures_by_tag"), list(self._failures()))
        rows = [[tag, line.metric.name, *line.cells] for tag, lines in by_tag.items() for line in lines]
        yield Sheet(
            words("sheet.tags"),
            Table(columns(words, "tag", "metric", *FIGURE_COLUMNS), rows),
            _TAG_SHEET_WIDTHS,
        )

    def _failures(self) -> Iterator[Block]:
        words, rows = self.words, []
        tags = sorted(self._tags.values(), key=lambda tag: -tag.failed)[:_MOST_TAGS]
        for tag in tags:
            failed, measured = tag.failed, tag.measured
            codes = words.listed(
                (f"{code} {n:,}" for code, n in tag.errors.most_common()), _MOST_CODES_OF_A_TAG
            )
            rows.append((tag.name, tag.total, measured, failed, share_cell(failed, measured, words), codes))
        yield Table(
            columns(words, "tag", "rows", "measured", "failed", "share", "errors"), rows, shown_in=~PAGE
        )
        yield Table((), list(map(self._bar, tags)), "bars", shown_in=PAGE)
        yield Text(words("page.of_measured"), "remark", shown_in=PAGE)
        if len(tags) < len(self._tags):
            yield Text(words("more.failing_tags", n=len(tags)), "remark")

    def _bar(self, tag: _Tag) -> list[Cell]:
        words, lacking = self.words, tag.total - tag.measured
        count = Cell(
            words("share", part=tag.failed, whole=tag.measured) if tag.measured else "",
            is_figure=True,
            details=[words("page.not_measured", n=lacking)] if lacking else (),
            rows={"tag": tag.name, "status": "failed"} if tag.failed else None,
        )
        return [Cell(tag.name), Cell(chart=Bar(tag.failed / (tag.measured or 1), "bad")), count]

    def _named(self, tag: str) -> Cell:
        return Cell(tag, links=[Cell(self.words("page.n_rows", n=self._tags[tag].total), rows={"tag": tag})])

    def _counted(self, line: MetricLine) -> Cell:
        has_data = line.figures.value is not None
        text = self.words("metric.counted", value=line.value, n=line.figures.n) if has_data else line.value
        return Cell(text, is_figure=True)

    def _detailed(self, tag: str, line: MetricLine) -> Cell:
        if line.figures.value is None:
            return Cell(is_figure=True, details=[line.value])
        n = Cell(
            f"{self.words('column.n')} {line.figures.n:,}", rows={"tag": tag, "counted": line.metric.name}
        )
        return Cell(line.value, is_figure=True, details=[line.interval], links=[n])
