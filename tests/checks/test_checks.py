import pytest

from harness.checks import engine
from harness.checks.engine import Broke, Computed
from harness.checks.syntax import ROW_NAMES, parse_check
from tests.checks.rows import ROW, computed


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("len(input.items)", 2),
        ("input['items'][-1]", "睡袋"),
        ("0 <= output.score <= 60", False),
        ("output.score == ground_truth.score and output.ok == ground_truth.ok", True),
        ("abs(output.score - ground_truth.score)", 0),
        ("output.score in [ground_truth.score]", True),
        ("len(output.reason) <= input.limit * 0.5", True),
        ("input.items[0] + input.limit", "帐篷10"),
        ("output.score / len(input.none) if input.none else 1", 1),
        ("isinstance(output.ok, int)", False),
        ("{i.id for i in output.items} == {i.id for i in ground_truth.items}", True),
        ("all(a.id != b.id for a, b in zip(output.items, ground_truth.items))", True),
        ("sum(i.id for i in output.items if i.id > 1) / verdict.kept", 2 / 3),
        ("max([i.id for i in output.items], default=0)", 2),
        ("sorted(input.items, key=len, reverse=True)[:1]", ["帐篷"]),
        ("{k: 1 for k in output.keys()}.get('ok')", 1),
        ("isinstance(output.ok, bool) and output.blank == null", True),
        ("isinstance(output.score, (int, float))", True),
        ("'absent' in output or output.get('absent', 0)", 0),
        ("number(text)", -1234.5),
        ("number('3-5 天')", 3),
        ("number('共１２个')", 12),
        (r"matches('\d+ 元', text) and not matches(r'\bSAL\b', text)", True),
        ("len(found(ground_truth.words, text)) / len(ground_truth.words)", 0.5),
        ("output.reason.endswith（“！”） and latency ≤ ２", True),
        ("'长' if len(text) > 5 else '短'", "长"),
    ],
)
def test_a_check_gives_its_value(text, value):
    assert computed(text).value == value


def test_found_ignores_case_and_width_and_keeps_its_hits():
    assert computed("not found(banned, text)") == Computed(False, ("最低价", "ｓａｌｅ"))


@pytest.mark.parametrize(
    "text",
    [
        "output.absent == 1",
        "output.items[5].id == 1",
        "all(i.absent for i in output.items)",
        "len(output.score) < 5",
        "len(output.blank) < 5",
        "output.reason > 3",
        "output.ok >= 1",
        "output.score.startswith('6')",
        "not found(banned, output.blank)",
        "number(output.reason) > 0",
        "1 / (output.score - 64) > 0",
        "output.reason * 2 - input.limit > 0",
    ],
)
def test_a_rule_breaks_where_the_answer_lacks_what_it_reads(text):
    assert isinstance(computed(text), Broke)


def test_an_unreadable_answer_breaks_a_rule_on_output_but_not_one_on_text():
    assert isinstance(computed("not output", output=None), Broke)
    assert computed("len(text) > 0", output=None).value is True


@pytest.mark.parametrize("output", [ROW["output"], None], ids=["good answer", "unreadable answer"])
@pytest.mark.parametrize(
    "text",
    [
        "output.absent == ground_truth.absent",
        "output.ok or ground_truth.absent",
        "output.score == ground_truth.items[5].id",
        "all(i.absent == output.score for i in ground_truth.items)",
        "output.ok and cost < 1",
    ],
)
def test_the_case_alone_decides_that_a_rule_does_not_apply(text, output):
    assert computed(text, output=output) is None


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("__import__('os')", "no function"),
        ("open('plan.md')", "no function"),
        ("getattr(text, 'upper')", "no function"),
        ("text.__class__", "cannot read"),
        ("'{0.__class__}'.format(text)", "no method"),
        ("output.items.pop()", "no method"),
        ("(lambda: 1)()", "Lambda"),
        ("(a := 1)", "NamedExpr"),
        ("f'{text}'", "JoinedStr"),
        ("[1 for output.a in text]", "plain name"),
        ("1 << 99", "LShift"),
        ("outptu.score", 'Did you mean "output"?'),
        ("matches('(', text)", "not a pattern"),
        (r"matches('\bword', text)", "word boundary"),
        ("output.score = 64", "not an expression"),
        ("1" + "+1" * 2000, "too long"),
    ],
    ids=lambda value: value[:30],
)
def test_what_is_outside_the_language_is_refused_before_any_row(text, said):
    with pytest.raises(ValueError) as refusal:
        parse_check(text, ROW_NAMES)
    assert said in str(refusal.value)


@pytest.mark.parametrize(
    "text", ["text.upper", "str.mro", "[x for x in [1]].gi_frame", "output['__class__' + '']"]
)
def test_a_dot_reads_keys_and_never_pythons_attributes(text):
    assert isinstance(computed(text), Broke)


@pytest.mark.parametrize(
    "text",
    ["matches('(a|aa)+$', text)", "any(a == 'c' and b == c for a in text for b in text for c in text)"],
)
def test_a_check_that_would_run_for_ever_is_stopped(text, monkeypatch):
    monkeypatch.setattr(engine, "SECONDS", 0.1)
    assert computed(text, text="a" * 5000 + "b") == engine.Stopped("it was stopped after 0.1 s")


@pytest.mark.parametrize(
    "text",
    [
        "text * output.score",
        "[0] * output.score",
        "range(output.score)",
        "9 ** output.score",
        "'%9999999999d' % 1",
        "text.replace('a', text)",
        "text.join(text)",
        "[text + c for c in text]",
        "str([text for c in text])",
        "found(banned, [text for c in text])",
        "''.join([text for c in text])",
    ],
)
def test_a_check_that_would_exhaust_memory_is_stopped(text):
    assert isinstance(computed(text, text="a" * 30_000, output={"score": 10**12}), Broke)


def test_a_long_answer_is_checked_whole():
    assert computed("all(c != 'b' for c in text)", text="a" * 40_000 + "b").value is False
    assert computed("len(text + text)", text="a" * 200_000).value == 400_000
