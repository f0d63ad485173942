import pytest

from harness.checks.engine import Broke
from tests.checks.rows import computed


@pytest.mark.parametrize(
    ("word", "text", "is_found"),
    [
        ("art", "a start", False),
        ("art", "Start with ＡＲＴ.", True),
        ("art", "现代art展", True),
        ("best ever", "the best everything", False),
        ("caf", "un café", False),
        ("кот", "который", False),
        ("c++", "in C++17", True),
        ("No.1", "No.10", False),
        ("5", "2.5 or 5.5", False),
        ("24小时", "续航24小时以上", True),
        ("最低价", "全网最低价格", True),
        ("セール", "大セールスマン", True),
        ("ราคา", "ลดราคาพิเศษ", True),
    ],
)
def test_a_whole_word_is_not_found_inside_another_of_a_script_with_spaces(word, text, is_found):
    assert computed("found(banned, text, whole=true)", banned=(word,), text=text).value == [word] * is_found
    assert computed("found(banned, text)", banned=(word,), text=text).value == [word]


def test_a_mistyped_option_of_found_is_refused():
    with pytest.raises(ValueError, match="whole=true"):
        computed("found(banned, text, hole=true)")


def test_the_report_shows_the_longer_word_in_which_one_was_found(space):
    prompt = "## Hard rules\n| Rule | Check |\n|-|-|\n| clean | `not found(['art'], text)` |"
    ran = space.recorded(["a start", "start art"], [1, 1], prompt=prompt, output={"format": "text"})
    assert [row["hits"] for row in ran.results] == [{"clean": ["art"]}] * 2
    assert [row["why"][0].partition("found ")[2] for row in ran.results] == ['"art" in "start".', '"art".']
    assert "art (start)" in ran.file("report.md")


@pytest.mark.parametrize(
    ("text", "plain", "with_fractions"),
    [
        ("3½", 3.5, 3.5),
        ("½ of 10", 0.5, 0.5),
        ("5¼", 5.25, 5.25),
        ("-1 ¾ cups", -1.75, -1.75),
        ("1⁄4", 0.25, 0.25),
        ("4/5", 4, 0.8),
        ("about 1/8 of them", 1, 0.125),
        ("２ １／２", 2, 2.5),
        ("4.5 / 5", 4.5, 0.9),
        ("1/1,000", 1, 0.001),
        ("2024/01/05", 2024, 2024),
        ("in 2024 10/5", 2024, 2024),
        ("1.5e-3 m", 0.0015, 0.0015),
        ("3e4f", 3, 3),
    ],
)
def test_number_reads_all_of_a_number(text, plain, with_fractions):
    assert computed("number(text)", text=text).value == plain
    assert computed("number(text, fractions=true)", text=text).value == with_fractions


@pytest.mark.parametrize("text", ["1/0", "1e999"])
def test_what_is_no_finite_number_breaks_the_rule(text):
    assert isinstance(computed("number(text, fractions=true) > 0", text=text), Broke)
