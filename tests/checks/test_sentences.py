import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.checks.engine import Broke, compute
from harness.checks.syntax import ROW_NAMES, parse_check
from tests.checks.rows import ROW, computed


def sentences(text):
    return computed("sentences(text)", text=text).value


@pytest.mark.parametrize(
    "marked",
    [
        "It rained. |We stayed in! |Did you? |No",
        "it rained. |we stayed in. |did you?",
        "` we eat badly , ' says sarah . |ms flower says ` it is so . ' |It costs $ 1.50 .",
        "Dr. Smith met Mrs. Jones and J. K. Rowling on Jan. 5. |They talked.",
        "mr. brown left the u.s. on monday. |he came back.",
        "The U.S. President spoke at 5 p.m. Monday. |He left the U.S. |The rest stayed.",
        "Bring fruit, e.g. The Big Apple, pears etc. and cake. |Or nuts etc. |Nobody minds.",
        "See No. 5 and Fig. 2. |The answer is no. |Sorry.",
        "It isn't. |Tom can't. |Pi is 3.14, v1.2.3 is out. |It took 500 ms. |That is slow.",
        "Open https://a.example/b.html?c=1 or write to a.b@c.example. |Thanks.",
        'She said, "Go home." |He went. |"Why?" she asked. |(Nobody knew.) |**Odd.** |Yes?! |Yes.',
        "Well... maybe not... |Then again.",
        "Great! |See you. 😀",
        "今天下雨。|我们没出门！|你呢？|在家",
        "他说：“走吧。”|我们就走了。|“去哪？”他问。|「好！」|大家都笑了。",
        "价格是3.5元；很便宜……真的。|我读了《你好！世界》这本书。",
        "好的!|我们明天见.|再见?|OK。|Fine. |好。",
    ],
)
def test_a_text_is_cut_where_a_reader_would_cut_it(marked):
    assert sentences(marked.replace("|", "")) == [each.strip() for each in marked.split("|")]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "# Plan\n\n- Pack\n* Go. Rest.\n---\n1. Eat\r\n2) Sleep",
            ["Plan", "Pack", "Go.", "Rest.", "Eat", "Sleep"],
        ),
        ("一、准备\n1.烧水。\n2、泡茶\n（3）喝", ["准备", "烧水。", "泡茶", "喝"]),
        ("Steps: 1. Open it. 2. Close it.", ["Steps: 1. Open it.", "Close it."]),
        ("apples\npears\n3.5 kg\n-2 degrees", ["apples", "pears", "3.5 kg", "-2 degrees"]),
        ("word " * 10 + "and\nmore,\nand more.", ["word " * 10 + "and more, and more."]),
        ("先烧水，\n再泡茶。", ["先烧水，再泡茶。"]),
        ("42.", ["42."]),
        (" \n...\n", []),
    ],
)
def test_a_line_ends_a_sentence_unless_it_was_wrapped_and_loses_its_bullet(text, expected):
    assert sentences(text) == expected


@given(st.lists(st.sampled_from([*"AB好 \n.。!？\"”'()《》-，", "Dr", "etc", "it"])).map("".join))
def test_no_word_is_lost_repeated_or_moved(text):
    found = sentences(text)
    assert [*filter(str.isalpha, "".join(found))] == [*filter(str.isalpha, text)]
    assert all(each == each.strip() and any(map(str.isalpha, each)) for each in found)


def test_only_a_text_has_sentences():
    assert computed("sentences(output.score)") == Broke("sentences() needs a text")


def test_a_word_list_or_a_loop_may_still_be_called_sentences():
    check = parse_check("found(sentences, text) + sentences('Go. Stay.')", (*ROW_NAMES, "sentences"))
    assert compute(check, ROW | {"sentences": ("晴", "雨")}).value == ["晴", "Go.", "Stay."]
    assert computed("[len(sentences) for sentences in input.items]").value == [2, 2]


def test_the_bare_name_is_still_taken_for_a_field_of_the_answer():
    with pytest.raises(ValueError, match=r"An answer's field is output\.sentences"):
        parse_check("len(sentences) <= 3", ROW_NAMES)
