import pytest

from harness.core.values import Field, as_number, band, dig, label, labels, same, split_path


@pytest.mark.parametrize(
    ("a", "b"),
    [(64, 64.0), ("64", 64), (" 是 ", "是"), ("TRUE", True), (0.1 + 0.2, 0.3), ({"a": ["1"]}, {"a": [1]})],
)
def test_a_sheets_spelling_equals_the_answers_value(a, b):
    assert same(a, b) and same(b, a)


@pytest.mark.parametrize(
    ("a", "b"),
    [
        (True, 1),
        (False, None),
        ("007", 7),
        ("", 0),
        ("None", None),
        ("1234567890123456789", 1234567890123456788),
        ([1, 2], [2, 1]),
        ({"a": 1}, {"a": 1, "b": 2}),
    ],
)
def test_different_values_stay_different(a, b):
    assert not same(a, b) and not same(b, a)


@pytest.mark.parametrize("value", [True, "nan", float("inf"), float("nan"), 10**400, "007", "4/5", None])
def test_only_a_finite_quantity_is_a_number(value):
    assert as_number(value) is None


def test_a_class_has_one_spelling():
    assert {label(value) for value in (2, 2.0, " 2 ")} == {"2"}
    assert labels([True, "TRUE", "复古", None]) == {"true", "复古"}


def test_an_edge_belongs_to_the_band_above_it():
    assert [band(value, [60, 80]) for value in (59.9, 60, 80)] == [0, 1, 2]


def test_a_path_leads_through_objects_and_lists_or_to_none():
    reply = {"choices": [{"text": "a"}]}
    assert dig(reply, split_path("choices[0].text")) == dig(reply, split_path("choices.0.text")) == "a"
    assert dig(reply, split_path("choices.1.text")) is dig(reply, split_path("choices.0.text.0")) is None


def test_a_field_may_pass_through_one_list():
    field = Field.parse("verdict.items[id].a.b", "output")
    assert (field.root, field.keys, field.paired_by) == ("verdict", ("items",), "id")
    assert field.name("7") == "verdict.items[7].a.b"
    with pytest.raises(ValueError, match="one list"):
        Field.parse("a[].b[].c", "output")
