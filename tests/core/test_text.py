import pytest

from harness.core.errors import BadInput, Faults, suggestion
from harness.core.limits import MAX_TEXT_BYTES, is_too_large
from harness.core.secrets import Secrets
from harness.core.text import fold, shorten, typed_list


@pytest.mark.parametrize("cell", ["晴, 温度", "晴、温度；", "【晴，温度】", '["晴", "温度"]', "晴\r\n温度"])
def test_a_list_is_read_as_people_type_it(cell):
    assert typed_list(cell) == ["晴", "温度"]


def test_case_width_and_outer_space_do_not_count():
    assert fold("\u3000ＳＡＬＥ ") == "sale"


def test_a_shortened_text_is_one_line_and_marked_as_cut():
    assert (shorten("a\n b", 5), shorten("abcdef", 5), shorten("a" + " " * 99 + "b", 5)) == (
        "a b",
        "abcd…",
        "a…",
    )


def test_the_size_limit_counts_bytes():
    assert not is_too_large("x" * MAX_TEXT_BYTES)
    assert is_too_large("满" * (MAX_TEXT_BYTES // 3 + 1))


def test_a_credential_is_hidden_but_a_placeholder_is_not():
    secrets = Secrets()
    secrets.add("Bearer dummy-0123456789\n")
    secrets.add("EMPTY")
    assert secrets.hide("EMPTY key dummy-0123456789") == "EMPTY key [hidden]"


def test_faults_are_listed_once_each_and_the_overflow_is_counted():
    faults = Faults()
    for line in [1, *range(1, 106)]:
        faults.error(f"plan.md:{line}", "wrong.")
    with pytest.raises(BadInput) as raised:
        faults.raise_errors()
    lines = str(raised.value).splitlines()
    assert lines[:2] == ["plan.md:1: wrong.", "plan.md:2: wrong."]
    assert lines[100:] == ["5 more faults are not listed."]


def test_a_suggestion_is_the_nearest_choice_or_else_the_choices():
    assert suggestion("RECAL", ["recall", "f1"]) == ' Did you mean "recall"?'
    assert suggestion("xyz", ["recall", "f1"]) == " There are: recall, f1."
    assert suggestion("xyz", map(str, range(32))).endswith(", 29, and 2 more.")
