import json
from pathlib import Path

import openpyxl
import pytest

from harness import api
from tests.support.datasets import read
from tests.support.pictures import picture, pictures_read, workbook, wps_workbook

A, B, C = picture(1), picture(2, kind="JPEG"), picture(3, (600, 20))
ROWS = [["id", "photo", "q"], [1, "", "a"], [2, "", "b"], [3, "", "c"]]


def held(path):
    found, faults = pictures_read(Path(path), "photo")
    assert faults.errors + faults.warnings == []
    return found


@pytest.mark.parametrize("packed", ["p.xlsx", "p.csv", "p.jsonl"])
def test_pack_and_unpack_keep_each_case_and_its_pictures(space, packed):
    source = workbook(Path("d.xlsx"), ROWS, [("B2", A), ("B2", B, 70, 0)], inside=[("B4", C)])
    outs = [f"far/{packed}", "far/flat.xlsx"]
    assert api.pack(source, outs[0]).warnings == api.unpack(*outs).warnings == ()
    for out in outs:
        assert held(out) == [[A, B], [], [C]]
        assert read(Path(out)).sound() == read(source).sound()
    assert Path("far/pictures").exists() == (packed != "p.xlsx")
    assert not list(Path("far").glob(".*"))


def test_a_picture_over_text_is_unpacked_with_it_and_one_across_two_rows_is_not_given_to_either(space):
    rows = [ROWS[0], [1, "见图", "a"], *ROWS[2:]]
    (warning,) = api.unpack(workbook(Path("d.xlsx"), rows, [("B2", A), ("B3", B, 0, 50)]), "u.xlsx").warnings
    assert "not copied" in warning.message
    assert held("u.xlsx") == [[A], [], []]
    assert openpyxl.load_workbook("u.xlsx").active["B2"].value == "见图"


@pytest.mark.parametrize("way", ["over", "inside", "wps"])
def test_the_next_version_has_the_old_pictures_and_those_of_the_new_cases(space, way):
    cells, path = {"B2": A, "B4": B}, Path("d.xlsx")
    wps_workbook(path, ROWS, cells) if way == "wps" else workbook(path, ROWS, **{way: cells.items()})
    log = workbook(Path("log.xlsx"), [*ROWS[:2], [9, "", "a"]], inside=[("B2", A), ("B3", C)])
    added = api.add(path, log)
    assert (added.added, added.duplicates, added.warnings) == (1, 1, ())
    assert held(added.out) == [[A], [], [B], [C]]


def test_a_failed_row_brings_its_picture_from_the_run(space):
    workbook(Path("other.xlsx"), [["photo", "q", "ground_truth.x"], ["", "z", 1]], inside=[("A2", C)])
    space.write("agent.py", f"def answer(case): return {json.dumps({'x': 2})}")
    dataset = {"path": "other.xlsx", "images": ["photo"]}
    space.run(
        "--out", "run", plan=space.plan("accuracy(x)", dataset=dataset, agent={"python": "agent.py:answer"})
    )
    Path("other.xlsx").unlink()
    assert held(api.add(workbook(Path("d.xlsx"), ROWS, [("B3", A)]), "run").out) == [[], [A], [], [C]]
