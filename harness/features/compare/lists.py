"""The lists of cases that a comparison names. On the page, a count leads to its rows and an id to its row."""

from collections.abc import Iterator, Sequence

from harness.features.compare.comparison import Comparison
from harness.report.blocks import PAGE, Text
from harness.report.filters import Link
from harness.report.words import Words

CASE_LISTS = (
    "regressed",
    "fixed",
    "improved",
    "changed",
    "only_a",
    "only_b",
    "unmeasured_a",
    "unmeasured_b",
    "partly_measured",
)
MOST_IDS = 15


def case_lists(found: Comparison) -> dict[str, Sequence[str]]:
    """By name, each list of ids that is shown. `fixed` is here only what went from fail to pass."""
    lists = {name: getattr(found, name) for name in (*CASE_LISTS, "critical")}
    improved = set(found.improved)
    lists["fixed"] = [case_id for case_id in found.fixed if case_id not in improved]
    return lists | {each.kind: each.ids for each in found.incomplete if each.kind.startswith("critical")}


def id_list(label: str, ids: Sequence[str], rows: Link | None, words: Words) -> Iterator[Text]:
    if ids:
        counted = words("compare.list.counted", label=label, n=len(ids))
        yield Text(words.labelled(counted, words.listed(ids, MOST_IDS)), is_bullet=True, shown_in=~PAGE)
        yield Text(counted, rows=rows, ids=ids, shown_in=PAGE)
