"""Reads a dataset's Cases."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from harness.core.case import Case
from harness.core.errors import BadInput, Faults, suggestion
from harness.core.text import shorten
from harness.dataset.draft import Draft
from harness.dataset.files import SourceFile, kind_of
from harness.dataset.from_jsonl import jsonl_drafts
from harness.dataset.from_table import TableDrafts
from harness.dataset.routes import Part, Router
from harness.dataset.table import read_table

_PLAN_KEYS: dict[Part, str] = {
    "recorded": "recorded",
    "input": "dataset.input",
    "ground_truth": "dataset.ground_truth",
}


@dataclass(frozen=True)
class DatasetSource(SourceFile):
    input: tuple[str, ...] = ()
    """Reserved keys, such as a post's real `tags`, that are input after all. Not a whitelist."""
    ground_truth: tuple[str, ...] = ()
    """Top-level keys or columns to move into the ground truth, under the same name."""
    recorded: tuple[str, ...] = ()
    """Columns or keys that hold recorded answers or verdicts."""
    metadata: tuple[str, ...] = ()
    """Columns or keys that, if present, are metadata rather than input, under the name given here."""

    @property
    def expected_columns(self) -> tuple[str, ...]:
        return (*self.recorded, *self.ground_truth, *self.input)

    def router(self) -> Router:
        return Router(
            {
                "metadata": self.metadata,
                "input": self.input,
                "ground_truth": self.ground_truth,
                "recorded": self.recorded,
            }
        )


def read_cases(source: DatasetSource, faults: Faults) -> Iterator[Case]:
    """Streams the sound cases. Bad input is never raised: `faults` has all of it once the stream ends."""
    try:
        yield from _cases(source, faults)
    except BadInput as bad:
        faults.add(bad)


def _cases(source: DatasetSource, faults: Faults) -> Iterator[Case]:
    router = source.router()
    errors_before = len(faults.errors)
    drafts: Iterable[Draft | BadInput]
    if kind_of(source) == "jsonl":
        drafts, unit = jsonl_drafts(source, router, Draft), "line"
    else:
        table = read_table(source, faults, source.expected_columns)
        drafts, unit = TableDrafts(table, router, faults, Draft), "row"
    numbers: dict[str, int] = {}
    for draft in drafts:
        if isinstance(draft, BadInput):
            faults.add(draft)
            continue
        try:
            case = draft.finish()
        except BadInput as bad:
            faults.add(bad)
            continue
        if (first := numbers.setdefault(case.id, draft.number)) == draft.number:
            yield case
        else:
            both = f'{unit} {first} and {unit} {draft.number} have the same id, "{shorten(case.id, 60)}"'
            faults.error(case.where, f"{both}. Give each case its own.")
    if numbers:
        _report_unmet(source, router, faults)
    elif len(faults.errors) == errors_before:
        place = " under the header" if unit == "row" else ""
        faults.error(source.label, f"there are no cases. Add one on each {unit}{place}.")


def _report_unmet(source: DatasetSource, router: Router, faults: Faults) -> None:
    for part, key in _PLAN_KEYS.items():
        for name in router.unmet(part):
            hint = suggestion(name, router.names_seen())
            faults.error(source.label, f'{key}: there is no column or key "{name}".{hint}')
