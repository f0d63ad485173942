import json
import math

import pytest

from harness.core.calls import Reply, Token
from harness.plan.load import sound_plan
from harness.verdicts.expected import expected_values
from harness.verdicts.shape import VerdictShape
from tests.support.judging import FACTS, items_of, plan_of, verdict_requests
from tests.support.model_server import Say, error
from tests.support.workspace import CLARITY, row_of

WIRES = ("openai", "compatible")
CASES = [{"sample_id": n, "say": "x"} for n in (1, 2)]


def saying(*tokens):
    return Say("".join(t if isinstance(t, str) else next(iter(t)) for t in tokens), logprobs=list(tokens))


def unsure(_):
    level = {" 4": 0.4, " 2": 0.3, "3": 0.1, " good": 0.1, " 9": 0.1}
    return saying('{"reason": "clarity: ', {"5": 0.9, "1": 0.1}, '", "clarity":', level, "}")


@pytest.mark.parametrize("wire", WIRES)
def test_a_rubrics_value_is_weighted_and_passing_goes_by_what_was_stated(space, server, wire):
    metrics = ("judge(clarity)", "rate(clarity)")
    plan_of(
        space, server, f"{CLARITY}Pass: 4", *metrics, cases=CASES, judge=unsure, wire=wire, scores="expected"
    )
    ran = space.run()
    assert list(map(ran.value, metrics)) == pytest.approx([(1.6 + 0.6 + 0.3) / 0.8, 1])
    assert (ran.results[0]["verdict"]["clarity"], ran.results[0]["score"]) == (4, 0.75)


def test_probabilities_are_asked_for_only_where_the_plan_says_so(space, server):
    plan_of(space, server, CLARITY, "judge(clarity)", cases=CASES, judge=unsure)
    assert space.run().value("judge(clarity)") == 4
    assert not any("logprobs" in json.dumps(seen.body) for seen in server.requests)


@pytest.mark.parametrize("wire", WIRES)
@pytest.mark.parametrize("ask", ["", "Ask: each"])
def test_a_checklists_value_is_the_mean_probability(space, server, wire, ask):
    chances = {"red": {"true": 0.6, "false": 0.2}, "big": {"true": 0.5, " False": 0.5}, "new": {"false": 1}}

    def judge(seen):
        if isinstance(item := items_of(seen), str):
            return saying('{"facts_kept": ', chances[item], "}")
        return saying('{"facts_kept": [', chances["red"], ", ", chances["big"], ", ", chances["new"], "]}")

    metrics = ("mean(facts_kept)", "rate(facts_kept)")
    plan_of(space, server, FACTS + ask, *metrics, judge=judge, wire=wire, scores="expected")
    assert list(map(space.run("--limit", 1).value, metrics)) == pytest.approx([(0.75 + 0.5 + 0) / 3, 1])


@pytest.mark.parametrize("wire", ["anthropic", "compatible"])
def test_without_probabilities_the_run_goes_on_with_stated_levels_and_says_so_once(space, server, wire):
    def judge(seen):
        return error(400, "logprobs is not supported") if seen.body.get("logprobs") else unsure(seen)

    plan_of(space, server, CLARITY, "judge(clarity)", cases=CASES, judge=judge, wire=wire, scores="expected")
    ran = space.harness("run", "plan.md", "--out", "run")
    assert (ran.code, (ran.out + ran.err).count("token probabilities")) == (0, 1)
    assert space.harness("report", "run", "--json").value("judge(clarity)") == 4


def test_a_metric_that_mixes_the_two_says_so(space, server):
    def judge(seen):
        return unsure(seen) if row_of(seen)["id"] == "1" else '{"clarity": 4}'

    plan_of(space, server, CLARITY, "judge(clarity)", cases=CASES, judge=judge, scores="expected")
    ran = space.run()
    assert ran.json["judging"]["expected"] == {"clarity": {"weighted": 1, "stated": 1}}
    assert "token probabilities" in ran.file("report.md") and len(verdict_requests(server)) == 2


@pytest.mark.parametrize(
    ("name", "text", "tokens", "value"),
    [
        ("n", '{"n": 10}', ['{"n": ', {"1": 0.5, "8": 0.5}, {"0": 0.8, "}": 0.2}, "}"], 4 + 0.1 + 4),
        ("n", '{"n": 9}', ['{"n": ', {"9": 0.5, "1": 0.5}, "}"], 9.5),
        ("n", '{"n": 9}', ['{"n": ', {"9": 0.5, "10": 0.25, "1": 0.25}, "}"], 7.25),
        ("n", '{"n":7}', ['{"n', {'":7': 0.5, '":8': 0.5}, "}"], 7.5),
        ("分", '{"分": 3}', ['{"', "\\xe5\\x88", "bytes:\\x86", '": ', {"3": 0.5, "4": 0.5}, "}"], 3.5),
        ("分", '{"\\u5206": 3}', ['{"\\u5206": ', {"3": 0.5, "4": 0.5}, "}"], 3.5),
        ("n", '{"n": 3}', ["Maybe ", {"5": 1}, '{"n": ', {"3": 0.5, "4": 0.5}, "}"], 3.5),
        ("n", '{"n": 3, "m": 3}', ['{"n": ', {"3": 0.5, "4": 0.5}, ', "m": ', {"3": 1}, "}"], 3.5),
        ("n", '{"n": 3}', ['{"n": ', {"4": 1}, "}"], None),
    ],
)
def test_the_levels_tokens_are_found_however_they_are_cut(space, name, text, tokens, value):
    prompt = f"## Rubric: {name}\n- 1-5: Poor.\n- 6-10: Good."
    space.plan(agent={"recorded": "a"}, evaluator={"model": "openai/x"}, prompt=prompt)
    tops = [
        [(t, math.log(p)) for t, p in ({each: 1} if isinstance(each, str) else each).items()]
        for each in tokens
    ]
    reply = Reply(text=text, logprobs=[Token(*top[0], tuple(top)) for top in tops])
    found = expected_values(reply, VerdictShape(sound_plan("plan.md", None)), json.loads(text))
    assert found.get(name) == pytest.approx(value)


@pytest.mark.parametrize(
    "after",
    [('"reason": "clarity: ', '"}'), ('"explanations": {"clarity": "', ', as it is plain."}}')],
)
def test_a_level_that_is_repeated_in_prose_is_not_the_one_that_is_weighted(space, server, after):
    def judge(_):
        return saying('{"clarity":', {" 4": 0.5, " 2": 0.5}, f", {after[0]}", {"4": 1}, after[1])

    plan_of(space, server, CLARITY, "judge(clarity)", cases=CASES[:1], judge=judge, scores="expected")
    assert space.run().value("judge(clarity)") == pytest.approx(3)
