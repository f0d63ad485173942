import pytest

from harness.features import reporting
from harness.report.blocks import EVERYWHERE, Group, Item, Items, Quote, Table, Text, bullets
from harness.report.section import Section
from tests.report.runs import plan_of, printed, row, sheet_of, text_of, written

SAID = (
    "a heading",
    "a sentence",
    "a bullet",
    "a header",
    "a cell",
    "a label",
    "an item",
    "a quote",
    "a note",
)


class OfEveryKind(Section):
    shown_in = EVERYWHERE

    def notes(self, facts):
        yield "a note"

    def blocks(self, report):
        tables = [Table(["a header"], [["a cell"]]), Table((), [("a label", 7)])]
        items = Items([Item("an item", ["1"], quotes=[Quote("Said", "a quote")])])
        yield Group("a heading", [Text("a sentence"), *bullets(["a bullet"]), Group("within", tables), items])
        yield Group("an empty heading", [Text(""), Table(["a header"], []), Group("within", [])])


@pytest.mark.parametrize("part", ["outcome", "metrics", "problems", "breakdowns", "provenance"])
def test_every_output_has_all_that_a_section_says_and_no_empty_heading(tmp_path, monkeypatch, part):
    monkeypatch.setattr(OfEveryKind, "part", part)
    monkeypatch.setattr(reporting, "SECTIONS", (*reporting.SECTIONS, f"{__name__}:OfEveryKind"))
    plan = plan_of(tmp_path)
    report = written(tmp_path, plan, [row(plan, 1, "{}")])
    files = (text_of(tmp_path, name) for name in ("report.md", "report.html"))
    for text in (*files, str(list(sheet_of(tmp_path, "Summary").values)), "\n".join(printed(report))):
        assert [said for said in SAID if said not in text] == []
        assert "an empty heading" not in text
