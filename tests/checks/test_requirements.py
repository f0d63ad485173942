"""A schema, and a case's own Checks: both may come from a dataset that nobody has read."""

import json

import pytest

from harness.checks.engine import CaseFault, Stopped
from tests.checks.rows import computed
from tests.checks.test_unmeasured import rules
from tests.support.model_server import ModelServer

SCHEMA = {"type": "object", "properties": {"n": {"$ref": "#/$defs/n"}}, "$defs": {"n": {"type": "integer"}}}


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr("harness.checks.apart.MOST_SECONDS", 0.5)


def held(*checks):
    return computed("holds(ground_truth.checks)", ground_truth={"checks": list(checks)})


def test_the_report_says_where_an_answer_does_not_fit(space):
    truths = [{"schema": SCHEMA}, {"schema": json.dumps(SCHEMA)}, {"schema": {"type": "nothing"}}]
    prompt = rules("fits(ground_truth.schema, output)", 'fits({"required": ["n"]}, output)')
    ran = space.recorded([{"n": 1}, {"n": "x"}, {}], truths, "rate(r0)", "rate(r1)", prompt=prompt)
    assert [ran.metric("rate(r0)")[key] for key in ("value", "n", "missing")] == [0.5, 2, 1]
    assert ran.value("rate(r1)") == pytest.approx(2 / 3)
    assert 'n: "x" is not of type "integer"' in ran.results[1]["why"][0]


def test_a_ref_is_never_fetched(tmp_path):
    (tmp_path / "any.json").write_text("{}")
    with ModelServer(lambda seen: "") as server:
        server._server.verify_request = lambda *_: server.requests.append("a connection")
        for address in (server.url_for("openai"), (tmp_path / "any.json").as_uri()):
            assert type(computed("fits(ground_truth, 1)", ground_truth={"$ref": address})) is CaseFault
            assert type(computed(f"fits({{'$ref': '{address}'}}, output)")) is CaseFault
    assert not server.requests


def test_an_endless_schema_costs_only_its_row(impatient):
    twice = {f"d{n}": {"allOf": [{"$ref": f"#/$defs/d{n + 1}"}] * 2} for n in range(60)}
    schema = {"$ref": "#/$defs/d0", "$defs": twice | {"d60": {"type": "integer"}}}
    assert type(computed("fits(ground_truth, 1)", ground_truth=schema)) is Stopped
    assert computed("fits(ground_truth, 1)", ground_truth={"type": "string"}).value is False


def test_the_report_names_the_cases_own_checks_that_failed(space):
    checks = ["output.n > 1", "len(text) < 99", "output.absent == 1"]
    truths = [{"checks": checks[:2]}, {"checks": "\n".join(checks)}, {"checks": []}, {"other": 1}]
    prompt = rules("holds(ground_truth.checks)")
    ran = space.recorded([{"n": 2}, {"n": 0}, {}, {}], truths, "rate(r0)", prompt=prompt)
    assert [ran.metric("rate(r0)")[key] for key in ("value", "n", "missing")] == [0.5, 2, 0]
    assert ran.results[1]["why"] == [
        "The rule r0 is broken: `output.n > 1`; `output.absent == 1` (there is no output.absent)."
    ]


@pytest.mark.parametrize(
    "check",
    [
        "__import__('os').getcwd()",
        "text.__class__",
        "be polite",
        "['len(text) < 5']",
        "ground_truth.mistyped == 1",
        "verdict.kept == 3",
        "holds(ground_truth.checks)",
        "similarity(text, 'a') > 0",
    ],
)
def test_a_check_that_a_case_may_not_make_is_its_fault_whatever_the_answer(check):
    assert type(held("len(text) == 0", check)) is CaseFault


def test_a_step_that_the_clock_cannot_interrupt_is_stopped_too(impatient):
    assert type(held("text in str([['a' * 99999] * 99999] * 99999)")) is Stopped
    assert held("len(text) > 0").value is True
