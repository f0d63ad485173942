import json
from dataclasses import replace
from pathlib import Path

import pytest

from harness.core.errors import BadInput
from harness.dataset.cases import DatasetSource
from harness.features.curate.corrections import Correction, keep_correction, typed_label, write_corrected
from harness.store.store import Store


@pytest.mark.parametrize(
    ("old", "typed", "new"),
    [
        ("007", "8", "8"),
        (3, "1,200", 1200),
        (3, "4", 4),
        (3, "0.50", 0.5),
        (False, "是", True),
        (["a"], "a、b", ["a", "b"]),
        ([{"n": 1}], '[{"n": 2}]', [{"n": 2}]),
        (None, "007", "007"),
        ("", "7", 7),
    ],
)
def test_a_typed_label_keeps_the_old_ones_kind(old, typed, new):
    assert repr(typed_label(typed, old, "x")) == repr(new)


@pytest.mark.parametrize(("old", "typed"), [(3, "true"), (3, "NaN"), (True, "7"), ([1], "[1,"), ("a", " ")])
def test_a_label_of_another_kind_is_refused(old, typed):
    with pytest.raises(BadInput):
        typed_label(typed, old, "x")


def test_a_correction_follows_its_case_through_an_edited_dataset_or_writes_nothing(space):
    def dataset(name, *cases):
        return DatasetSource(Path(space.write(name, "\n".join(map(json.dumps, cases)))), name)

    first = {
        "q": "a",
        "ground_truth": {"x": 1, "y": 1},
        "metadata": {"evidence": {"x": "Old."}},
        "said": "{}",
    }
    dataset("cases.jsonl", first)
    space.run("--out", "run", plan=space.plan("mae(x)", dataset="cases.jsonl", agent={"recorded": "said"}))
    other = {"q": "b", "ground_truth": {"x": 1, "y": 1}, "said": "{}"}
    edited = dataset("edited.jsonl", other, first | {"ground_truth": {"x": 1, "y": 9}})
    with Store.open(Path("run")) as store:
        keep_correction(store, "1", Correction(values=((("x",), 2),), evidence="New."))
        with pytest.raises(BadInput, match='no longer has case "1"'):
            write_corrected(store, replace(dataset("other.jsonl", other), recorded=("said",)))
        write_corrected(store, replace(edited, recorded=("said",)))
    lines = list(map(json.loads, Path("edited.v2.jsonl").read_text(encoding="utf-8").splitlines()))
    assert lines == [
        other,
        first | {"ground_truth": {"x": 2, "y": 9}, "metadata": {"evidence": {"x": "New."}}},
    ]
    assert not Path("other.v2.jsonl").exists()
