import math

from hypothesis import example, given, settings
from hypothesis import strategies as st

from harness.checks.engine import Broke, Computed, compute
from harness.checks.functions import METHODS, functions
from harness.checks.syntax import ROW_NAMES, parse_check
from tests.checks.rows import ROW, computed


def written(forms, *parts):
    """Each form with an expression for each `{}`."""
    return st.builds(str.format, st.sampled_from(forms), *parts)


def between(*signs):
    return [f"({{}} {sign} {{}})" for sign in signs]


ARITHMETIC = between("+", "-", "*", "/", "//", "%")
COMPARISONS = between("<", "<=", ">", ">=", "==", "!=")
NUMBERS = st.recursive(
    st.integers(-9, 99).map(str) | st.sampled_from(["0.5", "2.25", "1e3", "latency", "steps"]),
    lambda n: written([*ARITHMETIC, "-{}", "abs({})", "min({}, {})", "sum([{}, {}])"], n, n),
    max_leaves=5,
)
CONDITIONS = st.recursive(
    written([*COMPARISONS, "({} < {} <= {})", "({} in [{}, {}])"], NUMBERS, NUMBERS, NUMBERS),
    lambda c: written([*between("and", "or"), "(not {})", "({} if {} else {})"], c, c, c),
    max_leaves=3,
)

ATOMS = [
    *(*ROW_NAMES, "output.a", "output.b", "input.a", "ground_truth.a", "x", "len", "str", "int"),
    *("0", "-1", "2.5", "1e308", "''", "'a('", "null", "true", "[]", "{}", "b'a'", "1j", "..."),
]
FORMS = [
    *(*ARITHMETIC, *COMPARISONS, *between("**", "&", "|", "^", "in", "not in", "is", "and", "or")),
    *(
        "(-{})",
        "(not {})",
        "({})[{}]",
        "({})[{}:{}]",
        "({}).a",
        "[{}, {}]",
        "{{{}}}",
        "{{{}: {}}}",
        "{{**({})}}",
    ),
    *("[{} for x in {} if {}]", "{{{}: x for x, y in {}}}", "[{} for output.a in {}]", "max({}, key={})"),
]
CALLS = [
    f"{name}({arguments})"
    for name in (*functions(), *(f"({{}}).{method}" for each in METHODS.values() for method in sorted(each)))
    for arguments in ("", "{}", "{}, {}")
]
ANYTHING = st.recursive(
    st.sampled_from(ATOMS), lambda e: written(FORMS, e, e, e) | written(CALLS, e, e, e), max_leaves=6
)
JSON = st.recursive(
    st.sampled_from([None, True, 0, 3, -1.5, 10**400, "", "a", "64", "一。"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["a", "b", "name"]), inner),
    max_leaves=3,
)


@given(NUMBERS | CONDITIONS)
def test_arithmetic_and_logic_give_what_python_gives(text):
    try:
        expected = Computed(eval(text, {}, ROW), ())
    except ZeroDivisionError as error:
        expected = Broke(str(error))
    assert repr(computed(text)) == repr(expected)


@given(NUMBERS | CONDITIONS, st.randoms())
def test_any_character_may_be_typed_full_width(text, random):
    wide = (chr(ord(c) + 0xFEE0) if c != " " else "\u3000" for c in text)
    assert computed("".join(map(random.choice, zip(text, wide, strict=True)))) == computed(text)


@given(st.text(" ()[]{}.,:'\"“”\\=<≥-*01aeftx\0\n（") | st.text())
@example("(" * 300 + ")" * 300)
@example("-" * 20_000 + "1")
def test_any_text_is_a_check_or_is_refused_with_a_reason(text):
    try:
        assert parse_check(text, ROW_NAMES).text == text
    except ValueError as refusal:
        assert str(refusal).endswith((".", "?"))


@settings(max_examples=200)
@given(ANYTHING, JSON, JSON)
def test_a_check_that_is_accepted_never_raises_on_any_row(text, output, cell):
    try:
        check = parse_check(text, ROW_NAMES)
    except ValueError:
        return
    outcome = compute(check, ROW | {"output": output, "input": {"a": cell}, "ground_truth": {"a": cell}})
    assert isinstance(outcome, Computed | Broke | None)


@given(st.decimals(-(10**9), 10**9, places=2), st.sampled_from(["{}", "{:,}", "共{:,}元", "It is {}, or 7."]))
def test_number_reads_back_what_was_written(value, form):
    assert math.isclose(computed("number(text)", text=form.format(value)).value, value)
