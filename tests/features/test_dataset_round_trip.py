import csv
import datetime
import itertools
import json
import shutil
import subprocess
from pathlib import Path

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harness.api import pack, unpack
from harness.core.errors import BadInput
from tests.support.datasets import read, write_rows, write_sheets, write_text

SHEETS = ["xlsx", "csv", "tsv"]
TEXTS = [
    *("007", "true", "TRUE", "False", "", " ", "null", "1.0", "12", "-3", "1e5", "1,5", "85%", "2024-03-01"),
    *("1234567890123456789", "=1+1", "+86 10", "@me", "'quoted", "#N/A", "!absent", "!json 1", "Mar 3"),
    *('{"a": 1}', "[1,2]", '{"a": 1, "a": 2}', "[urgent] hi", '{"broken', " pad ", "a\nb", "a\r\nb", "a\tb"),
    *("end\n", "\x00\x1b", "_x000D_", "_x005F_", "\ufeffx", "\u2028", "甲，乙", "😀", 'say "hi", ok; a|b'),
    *("id", "system.question", "ground_truth.x", "Total", "合计", "http://example.com", "<r>x</r>", "a  b"),
]  # fmt: skip
SCALARS = [
    *TEXTS,
    None,
    True,
    False,
    0,
    1,
    -7,
    10**11,
    10**15,
    1234567890123456789,
    1.0,
    -0.0,
    0.5,
    0.1 + 0.2,
]
SCALARS += [1e-7, 1e300, 71.25, 0.000123456789012, 123456789.123456]
KEYS = [
    "title",
    "Title",
    "TITLE",
    "a.b",
    "a",
    "b",
    "",
    " x ",
    "标题",
    "句。号",
    "=k",
    "7",
    "!json x",
    "!column y",
]
KEYS += ["system.question", "a\nb", "true", "evidence"]


texts = st.sampled_from(TEXTS) | st.text(max_size=8) | st.text("0123456789-+.,:/eE%=x_ \n满", max_size=20)
numbers = st.integers(-(10**25), 10**25) | st.floats(allow_nan=False, allow_infinity=False)
keys = st.sampled_from(KEYS) | st.text("aA.。 _-满=!\x01", max_size=4)
values = st.recursive(
    st.sampled_from(SCALARS) | texts | numbers,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(keys, inner, max_size=3),
    max_leaves=5,
)
objects = st.dictionaries(keys, values, max_size=3)
reserved = st.fixed_dictionaries(
    {},
    optional={
        "ground_truth": objects | values,
        "metadata": objects | values,
        "tags": st.sampled_from([["edge", "长文"], "a, b", [], "", None]),
        "turns": st.lists(texts, max_size=2),
    },
)
beside = st.dictionaries(st.sampled_from(["owner", "Owner", "备注", "x.y", "9"]), values, max_size=2)


@st.composite
def datasets(draw):
    """The lines of a .jsonl file."""
    lines = []
    for number in range(draw(st.integers(1, 4))):
        sample_id = draw(st.sampled_from([number, f"{number:03}", 1234567890123456000 + number]))
        question = {"sample_id": sample_id, **draw(objects), **draw(reserved)}
        lines.append({"system.question": question, **draw(beside)})
    return lines


def awkward_lines():
    lines = []
    for n, (value, key) in enumerate(zip(SCALARS, itertools.cycle(KEYS))):
        truth = {"v": value, key: [value], "score": n, "code": f"0{n % 3}"} | (
            {"spam": n % 2 == 0} if n % 5 else {}
        )
        question = {
            "id": f"s{n}",
            "v": value,
            key: {key: value},
            "ground_truth": truth,
            "metadata": {key: value},
        }
        lines.append({"system.question": question, "备注": value})
    return lines


def dump(path, lines):
    return write_text(path, "".join(json.dumps(line) + "\n" for line in lines))


def spelling(values):
    """Tells 1 from 1.0 and from true, as == does not."""
    return [json.dumps(value, sort_keys=True) for value in values]


def lines_of(path):
    lines = map(json.loads, path.read_text(encoding="utf-8").split("\n")[:-1])
    return [line if "system.question" in line else {"system.question": line} for line in lines]


def assert_holds(sheet, source):
    pack(sheet, back := sheet.with_name(f"{sheet.name}.jsonl"))
    assert spelling(lines_of(back)) == spelling(lines_of(source))
    assert spelling(read(sheet).sound()) == spelling(read(source).sound())


def rows_of(path):
    return list(openpyxl.load_workbook(path).worksheets[0].values)


def edit(path, **cells):
    book = openpyxl.load_workbook(path)
    for address, value in cells.items():
        book.worksheets[0][address] = value
    book.save(path)


@settings(max_examples=40)
@given(lines=datasets(), flat=st.sampled_from(SHEETS), packed=st.sampled_from([*SHEETS, "jsonl"]))
def test_any_cases_come_back_exactly_from_any_format(tmp_path_factory, lines, flat, packed):
    folder = tmp_path_factory.mktemp("round")
    source = dump(folder / "source.jsonl", lines)
    unpack(source, sheet := folder / f"flat.{flat}")
    pack(sheet, again := folder / f"packed.{packed}")
    assert_holds(sheet, source)
    assert_holds(again, source)


@pytest.mark.parametrize("suffix", SHEETS)
def test_each_awkward_value_and_key_comes_back_exactly(tmp_path, suffix):
    source = dump(tmp_path / "source.jsonl", awkward_lines())
    unpack(source, sheet := tmp_path / f"flat.{suffix}")
    pack(sheet, again := tmp_path / f"packed.{suffix}")
    assert_holds(sheet, source)
    assert_holds(again, source)


@pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not installed")
def test_it_stays_exact_after_libreoffice_saves_the_sheet(tmp_path):
    source = dump(tmp_path / "source.jsonl", awkward_lines())
    unpack(source, sheet := tmp_path / "flat.xlsx")
    for suffix in ("xlsx", "ods"):
        profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
        saving = [
            "soffice",
            profile,
            "--headless",
            "--convert-to",
            suffix,
            "--outdir",
            tmp_path / "saved",
            sheet,
        ]
        subprocess.run(saving, check=True, capture_output=True, timeout=120)
        assert_holds(tmp_path / "saved" / f"flat.{suffix}", source)


def test_a_person_labels_the_sheet_and_only_their_edits_change(space):
    cases = [
        {"sample_id": "007", "title": "甲", "ground_truth": {"spam": True, "code": "01", "score": 1.0}},
        {"sample_id": "008", "title": "乙", "ground_truth": {"code": "02", "score": 5}},
    ]
    space.cases(cases, owner=["Ann", "Bo"])
    made = space.harness("dataset", "unpack", "cases.xlsx", "flat.xlsx", "--json").json
    labels = ["ground_truth.spam", "ground_truth.code", "ground_truth.score"]
    assert made["columns"] == ["sample_id", "title", *labels, "metadata.evidence", "!column owner"]
    edit("flat.xlsx", C3="false", D3="03", E3=None, F3="It is a greeting.", A4="009", B4="丙", C4=True)
    said = space.harness("dataset", "pack", "flat.xlsx", "new.xlsx").out
    assert said == "Wrote 3 cases to new.xlsx.\nThe agent gets: sample_id, title.\n"
    header, *rows = rows_of("new.xlsx")
    assert header == ("system.question", "owner")
    assert [owner for _, owner in rows] == ["Ann", "Bo", None]
    edited = {"ground_truth": {"spam": False, "code": "03"}, "metadata": {"evidence": "It is a greeting."}}
    added = {"sample_id": "009", "title": "丙", "ground_truth": {"spam": True}}
    assert spelling(json.loads(row[0]) for row in rows) == spelling([cases[0], cases[1] | edited, added])


def test_the_sheet_has_a_frozen_header_marked_labels_and_lists_for_classes(space):
    truths = [
        {"spam": False, "topic": ["退款", "物流"][n % 2], "area": ["a, b", "c"][n % 2], "score": n * 7.5}
        for n in range(12)
    ]
    space.cases([{"id": n, "text": "=1+1 " * 30, "ground_truth": truth} for n, truth in enumerate(truths)])
    unpack("cases.xlsx", "flat.xlsx")
    book = openpyxl.load_workbook("flat.xlsx")
    sheet = book.worksheets[0]
    lists = {str(rule.sqref)[0]: rule.formula1 for rule in sheet.data_validations.dataValidation}
    assert lists == {"C": '"TRUE,FALSE"', "D": '"物流,退款"', "E": "classes!$A$5:$B$5"}
    assert [cell.value for cell in book["classes"][5]] == ["a, b", "c"]
    assert sheet.freeze_panes == "B2"
    assert sheet["C1"].fill.fgColor.rgb != sheet["B1"].fill.fgColor.rgb
    assert sheet.column_dimensions["B"].width > 50 > sheet.column_dimensions["A"].width
    assert (sheet["B2"].data_type, sheet["B2"].number_format) == ("s", "@")


@pytest.mark.parametrize("suffix", ["xlsx", "csv"])
def test_recorded_answers_keep_their_own_spelling(tmp_path, suffix):
    answers = ['{"a":1,  "b":"\\u6ee1"}', "```json\n{}\n```", "12", "", "{'a': 1}\r\n"]
    rows = [["system.question", "answer"], *([json.dumps({"id": n}), a] for n, a in enumerate(answers))]
    unpack(write_rows(tmp_path / "a.xlsx", rows), flat := tmp_path / f"flat.{suffix}")
    pack(flat, tmp_path / f"packed.{suffix}")
    pack(flat, tmp_path / "packed.jsonl")
    for name in (flat.name, f"packed.{suffix}", "packed.jsonl"):
        recorded = read(tmp_path / name, recorded=("answer",)).sound("recorded")
        assert [each["answer"] for each in recorded] == answers


def test_other_columns_keep_their_dates_and_an_empty_one_stays(tmp_path):
    day = datetime.datetime(2024, 3, 1)
    rows = [("system.question", "ground_truth.x", "day"), ('{"id": 1, "q": "a"}', None, day)]
    unpack(write_rows(tmp_path / "a.xlsx", rows), tmp_path / "flat.xlsx")
    pack(tmp_path / "flat.xlsx", tmp_path / "b.xlsx")
    assert rows_of(tmp_path / "b.xlsx") == rows


def test_keys_that_only_a_plan_could_route_come_back(tmp_path):
    lines = [
        {
            "system.question": {
                "id": 1,
                "tags": [{"name": "a"}],
                "turns": 3,
                "metadata.x": 1,
                "Ground Truth": 2,
            }
        }
    ]
    unpack(dump(tmp_path / "a.jsonl", lines), tmp_path / "flat.xlsx")
    pack(tmp_path / "flat.xlsx", tmp_path / "b.jsonl")
    assert lines_of(tmp_path / "b.jsonl") == lines


def test_a_csv_holds_no_formula_and_no_code_that_excel_would_change(tmp_path):
    unpack(dump(tmp_path / "a.jsonl", [{"id": "007", "q": "=A1", "r": "plain"}]), tmp_path / "a.csv")
    with (tmp_path / "a.csv").open(encoding="utf-8-sig", newline="") as file:
        assert list(csv.reader(file))[1] == ['!json "007"', '!json "=A1"', "plain", ""]


def test_text_too_long_for_excel_is_refused_and_a_csv_holds_it(space):
    source = dump(Path("a.jsonl"), [{"id": 1, "text": "😀" * 17_000}])
    ran = space.harness("dataset", "unpack", "a.jsonl", "a.xlsx")
    assert ran.code == 2
    assert "a.jsonl:1: text is longer than the 32,767 characters" in ran.err
    assert list(Path().iterdir()) == [source]
    unpack(source, "a.csv")
    assert_holds(Path("a.csv"), source)


@pytest.mark.parametrize("verb", ["pack", "unpack"])
@pytest.mark.parametrize(
    ("out", "message"),
    [
        ("cases.xlsx", "never overwritten"),
        ("a.ods", "End it with .xlsx"),
        ("cases.xlsx/a.csv", "cannot be written"),
    ],
)
def test_an_out_that_is_taken_or_of_another_kind_is_refused(space, verb, out, message):
    before = Path(space.cases([{"id": 1, "q": "a"}])).read_bytes()
    ran = space.harness("dataset", verb, "cases.xlsx", out, "--json")
    assert (ran.code, Path("cases.xlsx").read_bytes()) == (2, before)
    assert message in ran.json["errors"][0]["message"]


def test_every_faulty_cell_is_named_and_nothing_is_written(space):
    space.sheet(
        [["id", "q", "ground_truth.x"], [1, "!json nul", 1], [2, "fine", 1], [3, "a", "#N/A"]], "a.csv"
    )
    with pytest.raises(BadInput) as raised:
        pack("a.csv", "b.xlsx")
    assert [fault.where for fault in raised.value.faults] == ["a.csv, B2", "a.csv, C4"]
    assert [path.name for path in Path().iterdir()] == ["a.csv"]


def test_the_sheet_and_the_encoding_can_be_named(space):
    write_sheets(Path("a.xlsx"), {name: [["id", "ground_truth"], [1, name]] for name in ("May", "June")})
    assert "Name one in --sheet" in space.harness("dataset", "pack", "a.xlsx", "b.xlsx").err
    space.harness("dataset", "pack", "a.xlsx", "b.xlsx", "--sheet", "June")
    assert read(Path("b.xlsx"), sheet="June").sound("ground_truth") == ["June"]
    write_text(Path("a.csv"), "id,q\n1,露营\n", "gb18030")
    space.harness("dataset", "pack", "a.csv", "b.jsonl", "--encoding", "gb18030")
    assert read(Path("b.jsonl")).sound("input") == [{"id": 1, "q": "露营"}]


def test_cases_without_ids_are_told_that_their_row_numbers_change(tmp_path):
    (warning,) = unpack(dump(tmp_path / "a.jsonl", [{"q": ""}, {"q": "b"}]), tmp_path / "a.xlsx").warnings
    assert "Add a sample_id" in warning.message
    assert read(tmp_path / "a.xlsx").sound("input") == [{"q": ""}, {"q": "b"}]
    assert pack(tmp_path / "a.xlsx", tmp_path / "b.xlsx").warnings == ()


@pytest.mark.parametrize(("usual", "stray"), [(70, "七十"), (70.5, "about 70"), (True, "是")])
def test_a_label_typed_as_text_among_numbers_or_booleans_is_pointed_out(space, usual, stray):
    space.sheet([["id", "q", "ground_truth.x"], [1, "a", usual], [2, "b", stray], [3, "c", usual]])
    (warning,) = pack("cases.xlsx", "packed.xlsx").warnings
    assert str(warning).startswith(f'cases.xlsx, Sheet1!row 3: ground_truth.x is the text "{stray}"')
