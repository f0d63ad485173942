import io
import json
import random
from xml.etree import ElementTree

import openpyxl
import pytest
from markdown_it import MarkdownIt
from python_calamine import CalamineWorkbook
from rich.console import Console

from harness.report.blocks import TERMINAL, bullets
from harness.report.render.markdown import inline, markdown, paragraph
from harness.report.render.terminal import Terminal
from harness.report.row import Row
from harness.report.sections.listings import exchange
from harness.report.words import load_words
from tests.report.runs import CLARITY, plan_of, records, row, sheet_of, text_of, written

MARKDOWN = MarkdownIt().enable(["table", "strikethrough"])
TEXTS = [
    *("=2+3", "{=SUM(A1)}", "<img src=x onerror=alert(1)>", "a | b", "[/red] [link](http://a.test)"),
    *("``` **b** `c`", "{x} {{7*7}}", "]]> &amp; <r>t</r>", "http://a.test/" + "a" * 60),
]
UNPRINTABLE = "a\x1b[2J\x00\x9b\uffff\u202eb"


def everywhere(folder, text):
    """The text is an id, an answer, a truth, an input, a tag, a column's name and an evaluator's words."""
    plan = plan_of(folder, "accuracy(x)", prompt=CLARITY)
    verdicts = [text, {"clarity": 1, "reason": text, "errors": [text]}]
    case = {"input": {"q": text}, "tags": (text,), "metadata": {text: text}}
    rows = [row(plan, text, text, {"x": text}, verdicts=verdicts, **case), row(plan, 2, None)]
    report = written(folder, plan, rows, stopped=text)
    console = Console(file=io.StringIO(), width=300)
    Terminal(console, report.words).draw(
        [*report.blocks(TERMINAL), *exchange(Row(rows[0], plan, report.words))]
    )
    return console.file.getvalue()


@pytest.mark.parametrize("text", TEXTS)
def test_a_users_text_is_shown_as_it_is(tmp_path, text):
    printed = everywhere(tmp_path, text)
    assert f"Row {text}" in printed
    assert f"q: {text}" in printed

    record = records(sheet_of(tmp_path))[0]
    assert {record[title] for title in ("ID", "Answer", "q", "x (expected)", "Tags", text)} == {text}
    cells = [c for sheet in openpyxl.load_workbook(tmp_path / "results.xlsx") for line in sheet for c in line]
    assert not any(cell.data_type == "f" or cell.hyperlink for cell in cells)

    blocks = MARKDOWN.parse(text_of(tmp_path))
    pieces = [piece for block in blocks for piece in block.children or ()]
    assert {piece.type for piece in pieces} == {"text", "strong_open", "strong_close"}
    assert text in {piece.content for piece in pieces}
    assert f"{text}\n" in {block.content for block in blocks if block.type == "fence"}

    assert ElementTree.parse(tmp_path / "junit.xml").find("testsuite[2]/testcase").get("name") == text


def test_control_characters_are_made_visible_but_kept_in_the_data(tmp_path):
    printed = everywhere(tmp_path, UNPRINTABLE)
    name = ElementTree.parse(tmp_path / "junit.xml").find("testsuite[2]/testcase").get("name")
    for shown in (printed, text_of(tmp_path), records(sheet_of(tmp_path))[0]["Answer"], name):
        assert "a␛[2J" in shown
        assert not set(shown) & set("\x1b\x00\x9b\uffff\u202e")
    assert json.loads(text_of(tmp_path, "results.jsonl").splitlines()[0])["text"] == UNPRINTABLE


@pytest.mark.parametrize(
    ("text", "shown"),
    [("_x0041_x0042_ _x0041_ _x005F_x000D_",) * 2, ("_x0041\x00\r\n\x1b\r\uffff", "_x0041␀\n␛␍\ufffd")],
)
def test_no_sheet_reads_text_as_an_escape(tmp_path, text, shown):
    """openpyxl decodes no escape in an inline string. Excel and calamine do."""
    everywhere(tmp_path, text)
    book = CalamineWorkbook.from_path(tmp_path / "results.xlsx")
    sheets = {name: book.get_sheet_by_name(name).to_python() for name in book.sheet_names}
    assert all(any(shown in line for line in lines[1:]) for lines in sheets.values())
    assert shown.split()[0] in " ".join(sheets["Results"][0]).split()


def test_a_lone_surrogate_spoils_no_file(tmp_path):
    assert "a\ufffdb" in everywhere(tmp_path, "a\ud83db")
    assert records(sheet_of(tmp_path))[0]["Answer"] == "a\ufffdb"
    assert "a\ufffdb" in json.loads(text_of(tmp_path, "summary.json"))["errors"]


def test_any_punctuation_comes_through_markdown_unchanged():
    chance = random.Random(1)
    pieces = [*"\\`*_|~&#<>[]()!:+-=.$; a1字", "&lt;", "<a>", "1.", "---", "a@b.c"]
    for _ in range(1_500):
        text = " ".join("".join(chance.choices(pieces, k=chance.randint(1, 7))).split()) or "a"
        listed = markdown(bullets([text]), load_words("en"))
        document = f"# {inline(text)}\n\n{paragraph(text)}\n\n{listed}\n\n| {inline(text)} |\n|---|"
        lines = [block.children for block in MARKDOWN.parse(document) if block.type == "inline"]
        assert [[(piece.type, piece.content) for piece in line] for line in lines] == [[("text", text)]] * 4
