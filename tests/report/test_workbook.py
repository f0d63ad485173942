from pathlib import Path

import openpyxl
import pytest

from harness.report.render import row_sheets, workbook
from tests.report.runs import DOWN, moderation, plan_of, records, row, sheet_of, text_of, written


def test_a_case_has_a_row_with_the_users_columns_and_expected_beside_actual(tmp_path):
    moderation(tmp_path)
    sheet = sheet_of(tmp_path)
    rows = records(sheet)
    titles = list(rows[0])
    assert [record["ID"] for record in rows] == [str(n) for n in range(1, 51)]
    assert titles[titles.index("total (expected)") + 1] == "total (actual)"
    assert (rows[5]["should_filter (expected)"], rows[5]["should_filter (actual)"]) == (False, True)
    assert (rows[5]["Status"], rows[5]["Owner"], rows[5]["items"]) == ("failed", "Li", "帐篷, 睡袋")
    assert (sheet.freeze_panes, sheet.auto_filter.ref) == ("C2", sheet.dimensions)


def test_the_summary_sheet_holds_metrics_as_numbers(tmp_path):
    moderation(tmp_path)
    book = openpyxl.load_workbook(tmp_path / "results.xlsx")
    _, value, target, *_ = next(line for line in book["Summary"].rows if line[0].value == "Filter precision")
    assert book.sheetnames == ["Summary", "Results", "By tag", "Review"]
    assert (value.value, value.number_format, target.value) == (pytest.approx(4 / 22), "#,##0.0%", ">= 90%")


def test_an_unanswered_row_keeps_its_truth_and_has_no_score(tmp_path):
    plan = plan_of(tmp_path, "accuracy(x)")
    written(tmp_path, plan, [row(plan, 1, DOWN, {"x": "cat"}), row(plan, 2, {"x": "dog"}, {"x": "cat"})])
    down, wrong = records(sheet_of(tmp_path))
    assert (down["Score"], down["x (expected)"], down["x (actual)"]) == (None, "cat", None)
    assert wrong["Score"] == 0


def test_each_item_has_a_row(tmp_path):
    plan = plan_of(tmp_path, "accuracy(items[id].keep)")
    truth = {"items": [{"id": name, "keep": True} for name in "abc"]}
    answer = {"items": [{"id": "d", "keep": True}, {"id": "b", "keep": False}, {"id": "a", "keep": True}]}
    written(tmp_path, plan, [row(plan, 1, answer, truth)])
    results = {record["Item"]: record["Result"] for record in records(sheet_of(tmp_path, "Items"))}
    assert results == {"a": "agrees", "b": "differs", "c": "missing", "d": "extra"}


def test_a_label_set_has_columns_for_the_missing_and_the_extra(tmp_path):
    plan = plan_of(tmp_path, "f1(styles)")
    written(tmp_path, plan, [row(plan, 1, {"styles": ["a", "b"]}, {"styles": ["d", "a", "c"]})])
    (record,) = records(sheet_of(tmp_path))
    assert (record["styles (missing)"], record["styles (extra)"]) == ("c, d", "b")


def test_no_column_of_the_users_is_lost(tmp_path):
    plan = plan_of(tmp_path)
    late = {"Status": "mine", "title": "noted"} | {f"k{n}": n for n in range(300)}
    written(tmp_path, plan, [row(plan, 1, {}), row(plan, 2, {}, input={"title": "asked"}, metadata=late)])
    record = records(sheet_of(tmp_path))[1]
    assert (record["Status"], record["Status (dataset)"]) == ("passed", "mine")
    assert (record["title"], record["title (dataset)"]) == ("asked", "noted")
    assert record["Further columns"].endswith("k299: 299")


def test_long_numbers_keep_every_digit(tmp_path):
    plan = plan_of(tmp_path)
    written(
        tmp_path, plan, [row(plan, "007", {}, metadata={"order": 1234567890123456789, "phone": 861380013800})]
    )
    sheet = sheet_of(tmp_path)
    (record,) = records(sheet)
    assert (record["ID"], record["order"], record["phone"]) == ("007", "1234567890123456789", 861380013800)
    assert sheet.cell(2, list(record).index("phone") + 1).number_format == "0"


@pytest.mark.parametrize("answer", ["长" * 40_000, "😀" * 20_000, "a" + "😀" * 20_000], ids=len)
def test_an_answer_too_long_for_a_cell_is_marked_as_cut(tmp_path, answer):
    plan = plan_of(tmp_path)
    written(tmp_path, plan, [row(plan, 1, answer)])
    cell = records(sheet_of(tmp_path))[0]["Answer"]
    assert len(cell.encode("utf-16-le")) <= 2 * 32_767
    assert cell.endswith(f"[cut: {len(answer):,} characters in all; see results.jsonl]")
    assert answer in text_of(tmp_path, "results.jsonl")


def test_rows_past_the_end_of_a_sheet_go_on_the_next(tmp_path, monkeypatch):
    monkeypatch.setattr(row_sheets, "ROWS_ON_A_SHEET", 30)
    moderation(tmp_path)
    ids = [record["ID"] for name in ("Results", "Results 2") for record in records(sheet_of(tmp_path, name))]
    assert ids == [str(n) for n in range(1, 51)]


def test_a_workbook_that_is_open_costs_no_results(tmp_path, monkeypatch):
    replace = Path.replace

    def as_on_windows(draft, target):
        if target.name == "results.xlsx":
            raise PermissionError(13, "The file is being used by another process")
        return replace(draft, target)

    (tmp_path / "results.xlsx").write_text("open in Excel")
    monkeypatch.setattr(Path, "replace", as_on_windows)
    report = moderation(tmp_path)
    assert text_of(tmp_path, "results.xlsx") == "open in Excel"
    assert openpyxl.load_workbook(tmp_path / report.workbook)["Results"].max_row == 51
    assert all("results are in results.2.xlsx" in text_of(tmp_path, n) for n in ("report.md", "summary.json"))
    assert not list(tmp_path.glob(".*"))


def laid_out(folder):
    sheet = sheet_of(folder)
    cells = [[(cell.value, cell.fill.fgColor.rgb) for cell in line] for line in sheet.rows]
    heights = [sheet.row_dimensions[number].height for number in range(2, sheet.max_row + 1)]
    widths = {name: column.width for name, column in sheet.column_dimensions.items()}
    return cells, heights, widths, sheet.auto_filter.ref, sheet.parent.sheetnames


@pytest.mark.parametrize("late", [{}, {"remark": "a column that no earlier row has"}], ids=bool)
def test_rows_written_as_they_come_give_the_sheet_that_is_written_at_the_end(tmp_path, monkeypatch, late):
    plan = plan_of(tmp_path, "accuracy(x)")
    rows = [
        row(plan, n, {"x": "长" * (n % 170)}, {"x": ""}, metadata=late if n == 150 else {})
        for n in range(180)
    ]
    written(tmp_path, plan, rows)
    streamed = laid_out(tmp_path)
    assert records(sheet_of(tmp_path))[150].get("remark") == late.get("remark")
    monkeypatch.setattr(workbook, "ROWS_TO_SETTLE", 1000)
    written(tmp_path, plan, rows)
    assert (len(streamed[0]), streamed) == (181, laid_out(tmp_path))
    assert not list(tmp_path.glob(".*"))


def test_no_draft_stays_behind_after_a_failure(tmp_path):
    plan = plan_of(tmp_path)

    def results():
        yield from (row(plan, n, {}) for n in range(workbook.ROWS_TO_SETTLE + 1))
        raise OSError("the store is gone")

    with pytest.raises(OSError, match="store"):
        written(tmp_path, plan, results())
    assert not list(tmp_path.iterdir())
