import json
import subprocess
import sys
import tracemalloc
import zipfile
from pathlib import Path

import pytest

from harness.core.errors import Faults
from harness.core.limits import MAX_CASES, MAX_JSON_DEPTH, MAX_TEXT_BYTES
from harness.dataset.cases import DatasetSource, read_cases
from tests.support.datasets import read, write_rows, write_text

MB = 1024**2
CAPPED = f"""
import pathlib, resource, sys
from harness.core.errors import Faults
from harness.dataset.cases import DatasetSource, read_cases
resource.setrlimit(resource.RLIMIT_DATA, ({256 * MB}, {256 * MB}))
faults = Faults()
print(sum(1 for _ in read_cases(DatasetSource(pathlib.Path(sys.argv[1]), "d"), faults)), *faults.errors)
"""


def under_a_cap(path):
    """The number of cases and the faults, from a process that has 256 MB."""
    pytest.importorskip("resource")
    done = subprocess.run([sys.executable, "-c", CAPPED, path], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def rewritten(source, path, part, mark, chunks):
    """A copy of a workbook, with `chunks` put before `mark` in one of its parts."""
    with (
        zipfile.ZipFile(source) as old,
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as new,
    ):
        for name in old.namelist():
            head, found, tail = old.read(name).partition(mark)
            with new.open(name, "w") as stream:
                stream.writelines([head, *(chunks if name == part else []), found, tail])
    return path


@pytest.fixture
def small(tmp_path):
    return write_rows(tmp_path / "small.xlsx", [["q"], ["marked"]])


@pytest.mark.parametrize(("name", "header", "row"), [("d.csv", "q\n", "x\n"), ("d.jsonl", "", '{"q":1}\n')])
def test_a_case_too_many_is_refused_before_any_is_read(tmp_path, name, header, row):
    path = write_text(tmp_path / name, header + row * (MAX_CASES + 1))
    assert under_a_cap(path).startswith("0 d: there are more cases than the limit of 1,000,000")


def test_a_million_lines_are_not_a_million_cases(tmp_path):
    path = write_text(tmp_path / "d.csv", 'id,q\n1,"x' + "\n" * MAX_CASES + '"\n')
    assert read(path).sound("id") == ["1"]


def test_a_row_repeated_past_the_limit_is_not_unpacked(tmp_path):
    row = (
        b'<table:table table:name="Many"><table:table-row table:number-rows-repeated="900000000">'
        b'<table:table-cell office:value-type="float" office:value="1"/></table:table-row></table:table>'
    )
    source = Path(__file__).parent / "saved" / "libreoffice.ods"
    path = rewritten(source, tmp_path / "d.ods", "content.xml", b"</office:spreadsheet>", [row])
    assert "more cases than the limit" in under_a_cap(path)


def test_a_workbook_past_2_gb_is_not_unpacked(small):
    with zipfile.ZipFile(small, "a") as archive:
        archive.writestr("xl/media/film.bin", b"")
        archive.getinfo("xl/media/film.bin").file_size = 2048 * MB
    assert "larger than the limit of 2 GB" in under_a_cap(small)


def test_a_cell_larger_than_memory_is_not_loaded(tmp_path, small):
    path = rewritten(small, tmp_path / "d.xlsx", "xl/sharedStrings.xml", b"marked", [b"x" * MB] * 260)
    assert "larger than the limit of 4 MB" in under_a_cap(path)


def test_a_stray_cell_in_the_far_corner_is_named(tmp_path, small):
    corner = b'<row r="1048576"><c r="XFD1048576"><v>1</v></c></row>'
    path = rewritten(small, tmp_path / "d.xlsx", "xl/worksheets/sheet1.xml", b"</sheetData>", [corner])
    assert "values as far out as XFD1048576" in under_a_cap(path)


@pytest.mark.parametrize("megabytes", [15, 40])
@pytest.mark.parametrize(
    ("name", "form"), [("d.jsonl", '{"a":[%s]}'), ("d.tsv", 'system.question\n{"a":[%s]}')]
)
def test_a_case_past_4_mb_is_refused_before_it_is_parsed(tmp_path, name, form, megabytes):
    path = write_text(tmp_path / name, form % ("{}," * (megabytes * MB // 3) + "1"))
    assert "the case is larger than the limit of 4 MB" in under_a_cap(path)


@pytest.mark.parametrize("unit", ["x", "满x", "x" * 62 + '"\n'], ids=["plain", "wide", "quoted"])
def test_a_csv_cell_may_be_exactly_as_long_as_the_limit(tmp_path, unit):
    text = unit * (MAX_TEXT_BYTES // len(unit.encode()))
    assert len(text.encode()) == MAX_TEXT_BYTES
    found = read(write_rows(tmp_path / "d.csv", [["id", "q"], [1, text], [2, text + "x"]]))
    assert [case.input["q"] == text for case in found.cases] == [True]
    assert found.error.startswith("d.csv, row 3: the case is larger than the limit of 4 MB")


def test_a_recorded_answer_past_the_limit_does_not_refuse_the_dataset(tmp_path):
    answer = "x" * (MAX_TEXT_BYTES + 1)
    for path in [
        write_rows(tmp_path / "d.csv", [["q", "out"], ["a", answer]]),
        write_text(tmp_path / "d.jsonl", json.dumps({"q": "a", "out": answer})),
    ]:
        (recorded,) = read(path, recorded=("out",)).sound("recorded")
        assert len(recorded["out"]) == len(answer)


@pytest.mark.parametrize("header", ["system.question", "q"])
@pytest.mark.parametrize("too_deep", [MAX_JSON_DEPTH + 1, 100_000])
def test_json_may_be_nested_to_the_limit_and_no_further(tmp_path, header, too_deep):
    rows = [[header], *(['{"a":' * depth + "1" + "}" * depth] for depth in (MAX_JSON_DEPTH, too_deep))]
    found = read(write_rows(tmp_path / "d.csv", rows))
    assert [case.id for case in found.cases] == ["2"]
    assert "nested deeper than the limit of 100" in found.error


@pytest.mark.parametrize(("name", "header"), [("d.tsv", "system.question\n"), ("d.jsonl", "")])
def test_memory_follows_the_row_and_not_the_file(tmp_path, name, header):
    path = write_text(tmp_path / name, header + (json.dumps({"q": "x" * 200_000}) + "\n") * 150)
    tracemalloc.start()
    try:
        count = sum(1 for _ in read_cases(DatasetSource(path, name), Faults()))
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert count == 150
    assert peak < path.stat().st_size / 4


def test_a_row_wider_than_a_spreadsheet_is_refused(tmp_path):
    error = read(write_text(tmp_path / "d.csv", "id,q\n1" + "," * 16_384)).error
    assert error.startswith("d.csv, row 2: the row has more values than the limit of 16,384")
