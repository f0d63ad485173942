import pytest

from harness.agents.tools import by_wire_name, plan_tools
from harness.checks.functions.tool_calls import any_order, has_loop, in_order, same_calls


def call(name, **arguments):
    return {"name": name, "arguments": arguments}


@pytest.mark.parametrize(
    ("expected", "calls", "outcomes"),
    [
        (["a", "b"], ["a", "x", "b"], (True, True, False)),
        ("a, b", ["b", "a"], (False, True, True)),
        (["a", "a"], ["a"], (False, False, False)),
        ([], [], (True, True, True)),
        ([], ["a"], (True, True, False)),
        (["a", call("a", n=1)], [call("a", n=1), call("a", n=2)], (False, True, True)),
        ([call("a", n=1)], [call("a", n=1.0, m=2)], (True, True, True)),
        ([call("a", n=1)], [call("a", n=True)], (False, False, False)),
        ([{"a": {"n": [1, 2], "unit": ["cm", ""]}}], [call("a", n=2)], (True, True, True)),
        ([{"a": {"n": [1]}}], [call("a", n=1, m=2)], (False, False, False)),
        ([{"a": {"at": [{"x": [1, 2]}]}}], [call("a", at={"x": 2})], (True, True, True)),
        ([{"a": {"n": [1]}}], [{"name": "a", "arguments": "{n: 1"}], (False, False, False)),
    ],
)
def test_expected_calls(expected, calls, outcomes):
    assert tuple(helper(expected, calls) for helper in (in_order, any_order, same_calls)) == outcomes


def test_a_loop_is_one_call_again_and_again():
    assert has_loop([call("a", n=1), call("b")] * 3)
    assert not has_loop([call("a", n=n) for n in range(9)])
    assert has_loop([call("a"), call("a")], times=2)


def test_each_tool_gets_a_name_of_its_own_that_providers_take():
    tools = plan_tools([{"name": name} for name in ("a.b", "a_b", "查订单", "退款", "ok")])

    named = {tool.name: name for name, tool in by_wire_name(tools).items()}

    assert named == {"a.b": "a_b_1", "a_b": "a_b", "查订单": "tool_3", "退款": "tool_4", "ok": "ok"}
