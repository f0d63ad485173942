import json
import random

import pytest

from harness.core.loose_json import find_json
from harness.core.strict_json import RepeatedKey, TooDeep, parse_json, to_json, unescaped


def any_value(chance, depth=0):
    kind = chance.randrange(6 if depth < 3 else 4)
    if kind == 4:
        return [any_value(chance, depth + 1) for _ in range(chance.randrange(3))]
    if kind == 5:
        return any_object(chance, depth + 1)
    text = "".join(chance.choices('a 满"\\\n{}[],:，：“”/😀', k=chance.randrange(6)))
    return [text, chance.randint(-999, 999), chance.random(), chance.choice([True, False, None])][kind]


def any_object(chance, depth=0):
    return {f"键{index}": any_value(chance, depth) for index in range(chance.randint(1, 3))}


def is_part_of(part, whole):
    if isinstance(part, dict):
        return all(key in whole and is_part_of(value, whole[key]) for key, value in part.items())
    return part == whole


@pytest.mark.parametrize("text", ["NaN", "[Infinity]", "1e999", "{'a': 1}", '{"a": 1,}', '{"a": 1} x', ""])
def test_strict_json_refuses_what_a_consumer_would(text):
    with pytest.raises(ValueError):
        parse_json(text)


def test_nesting_is_limited_to_100():
    assert parse_json("[" * 100 + "]" * 100) and parse_json(to_json([[]] * 500))
    for depth in (101, 100_000):
        with pytest.raises(TooDeep):
            parse_json("[" * depth + "]" * depth)


def test_a_repeated_key_is_refused_only_where_asked_and_its_values_differ():
    assert parse_json('{"a": 1, "a": 2}') == {"a": 2}
    assert parse_json('{"a": 1, "a": 1}', unique_keys=True) == {"a": 1}
    with pytest.raises(RepeatedKey):
        parse_json('{"a": 1, "a": true}', unique_keys=True)


def test_a_lone_surrogate_is_replaced_and_a_pair_is_kept():
    assert parse_json(r'["\ud83d", "\ud83d\ude00"]') == ["\ufffd", "😀"]


def test_unescaped_json_shows_its_own_characters_and_means_the_same():
    assert unescaped(r'"\u6ee1 \\u6ee1 \u0022"') == r'"满 \\u6ee1 \u0022"'
    chance = random.Random(1)
    for value in (any_object(chance) for _ in range(200)):
        assert unescaped(json.dumps(value)) == to_json(value)


@pytest.mark.parametrize(
    "text",
    [
        'Sure:\n```json\n{"a": 4, "b": "好"}\n```\nDone.',
        "{'a': 4, 'b': '好',}",
        '{a: 4, // four\n b: "好"}',
        "｛“a”：4，“b”：“好”｝",
        '{"a": 4\n"b": "好"}',
    ],
)
def test_untidy_json_is_read(text):
    assert [(found.value, found.state) for found in find_json(text)] == [({"a": 4, "b": "好"}, "whole")]


def test_a_quote_inside_a_string_is_text():
    assert find_json('{"b": "says "hi" twice", "a": 4}')[0].value == {"b": 'says "hi" twice', "a": 4}


@pytest.mark.parametrize("text", ['{"a": 4/5}', '{"a": 1,000}', '{"a": 3-4}', '{"a": 4, "a": 5}', '{"a": 4'])
def test_a_doubtful_value_is_never_supplied(text):
    [found] = find_json(text)
    assert found.state != "whole" and found.value == {}


def test_valid_json_is_read_as_the_strict_reader_reads_it():
    chance = random.Random(2)
    for value in (any_object(chance) for _ in range(500)):
        text = json.dumps(value, ensure_ascii=chance.random() < 0.5, indent=chance.choice([None, 1]))
        assert [found.value for found in find_json(text)] == [value]


def test_json_cut_at_any_character_gives_only_its_true_members():
    chance = random.Random(3)
    for value in (any_object(chance) for _ in range(60)):
        text = to_json(value)
        for end in range(2, len(text)):
            [found] = find_json(text[:end])
            assert found.state == "cut" and is_part_of(found.value, value), text[:end]


def test_endless_nesting_is_not_read():
    assert all(found.state != "whole" for found in find_json('{"a":' * 5000))


@pytest.mark.parametrize("value", [True, False, 0, 1, -7, 10**30, 1.0, None, "1", [True, 1]], ids=repr)
def test_a_plain_value_is_written_as_json_writes_it(value):
    assert to_json(value) == json.dumps(value)
