from collections.abc import Callable
from pathlib import Path

from harness.report import tables
from harness.report.counts import MOST_TAGS
from harness.report.metric_lines import interval_text
from harness.report.model import Report
from harness.report.page.document import write_page
from harness.report.page.figures import gauge, metric_trend, pass_rate_trend
from harness.report.page.records import Records
from harness.report.page.thumbnails import Thumbnails
from harness.report.row import Row
from harness.report.text import percent, printable
from harness.report.words import MOST_IDS


class PageWriter:
    def __init__(self, folder: Path, image: Callable[[str], bytes] | None) -> None:
        self._path = folder / "report.html"
        self._records = Records(folder)
        self._thumbnails = Thumbnails(image)

    def add(self, row: Row) -> None:
        is_urgent = row.result.status != "passed"
        self._records.add([row], is_urgent=is_urgent)
        self._thumbnails.add(row.result.case, is_urgent=is_urgent)

    def finish(self, report: Report) -> None:
        runs = [*sorted(report.earlier, key=lambda run: run.started.timestamp()), report.summary]
        write_page(
            self._path,
            "run.html",
            report.plan,
            self._records,
            groups=[list(map(printable, pattern.ids)) for pattern in report.summary.patterns],
            report=report,
            summary=report.summary,
            metrics=[(m, gauge(report.plan, m), metric_trend(m.metric, runs)) for m in report.metrics],
            trend=pass_rate_trend(runs),
            tables=tables,
            most_tags=MOST_TAGS,
            most_ids=MOST_IDS,
            thumbnails=self._thumbnails,
            pass_rate_interval=interval_text(*report.summary.pass_rate_interval, percent, report.words),
        )
