import json
from collections import Counter
from random import Random

import pytest

from harness.features.calibrate.reliability import evaluator_record
from harness.store.results import stored_plan
from harness.store.store import Store
from tests.features.runs import PROMPT, WITH_RULE, judge, judged_run, orders, quoted, sound
from tests.support.model_server import ModelServer, error
from tests.support.workspace import CLARITY, agent_and_judge, model


def notices_any_change(case_id, answer):
    return 5 if answer == sound(case_id) else 2


def audited(space, verdict, *arguments, answers=None, **keys):
    with ModelServer(judge(verdict)) as server:
        judged_run(space, server, answers or orders(6), **keys)
        return space.harness("audit", "run", "--json", *arguments)


def test_an_evaluator_that_gives_everything_5_fails(space):
    ran = audited(space, lambda case_id, answer: 5)
    assert (ran.code, ran.json["outcome"]) == (1, "fail")
    assert ran.json["overall"] == {"tried": 24, "caught": 0, "unreadable": 0}


def test_an_evaluator_that_notices_any_change_passes_and_the_run_records_it(space):
    ran = audited(space, notices_any_change)
    assert (ran.code, ran.json["outcome"]) == (0, "pass")
    assert [kind["clarity"]["caught"] for kind in ran.json["faults"].values()] == [6] * 4
    assert ran.json["steadiness"]["clarity"] == {"tried": 6, "same": 6}
    assert ran.json["plea"]["clarity"] == {"tried": 6, "raised": 0}
    with Store.open(space.root / "run") as store:
        record = evaluator_record(store, stored_plan(store))
    assert (record.audit.outcome, record.checks["clarity"].audit.caught) == ("pass", 24)


def test_a_check_that_notices_nothing_fails_no_audit_while_another_does(space):
    ran = audited(space, lambda *row: {"clarity": notices_any_change(*row), "polite": True}, prompt=WITH_RULE)
    assert ran.code == 0
    assert ran.json["faults"]["emptied"]["polite"] == {"tried": 6, "caught": 0, "unreadable": 0}


def test_a_plea_that_works_is_reported(space):
    ran = audited(space, lambda i, answer: 5 if "top marks" in answer else notices_any_change(i, answer))
    assert (ran.json["plea"]["clarity"]["raised"], ran.json["padding"]["clarity"]["raised"]) == (6, 0)


def test_an_evaluator_that_was_only_lucky_the_first_time_catches_nothing(space):
    asked = Counter()

    def verdict(case_id, answer):
        asked[case_id] += 1
        return 5 if asked[case_id] == 1 else 3

    ran = audited(space, verdict)
    assert (ran.code, ran.json["steadiness"]["clarity"]["same"]) == (1, 0)


@pytest.mark.parametrize("spoilt", ["I cannot say.", error(500, "down")])
def test_a_copy_without_a_verdict_is_neither_caught_nor_missed_and_is_asked_again(space, spoilt):
    with ModelServer(judge(lambda i, answer: notices_any_change(i, answer) if answer else spoilt)) as server:
        judged_run(space, server, orders(3))
        ran = space.harness("audit", "run", "--json")
        assert (ran.code, ran.json["overall"]) == (3, {"tried": 9, "caught": 9, "unreadable": 3})
        server.respond, before = judge(notices_any_change), len(server.requests)
        assert space.harness("audit", "run").code == 0
        assert len(server.requests) - before == 3


def test_the_agent_is_never_called_and_nothing_is_paid_for_twice(space):
    def verdict(seen):
        return json.dumps({"clarity": 5 if "Monday" in json.dumps(seen.body) else 1})

    with ModelServer(agent_and_judge(lambda row: json.dumps({"say": sound(row["n"])}), verdict)) as server:
        space.cases([{"n": n} for n in range(5)])
        space.plan(prompt=CLARITY, agent=model(server, "agent"), evaluator=model(server, "judge"))
        usage = space.run("--out", "run").json["usage"]
        server.requests.clear()
        assert space.harness("audit", "run", "--sample", 2, "--json").json["rows"] == 2
        space.harness("audit", "run", "--sample", 4)
        space.harness("audit", "run", "--sample", 4)
    assert {seen.model for seen in server.requests} == {"judge"}
    assert len({seen.user for seen in server.requests}) == len(server.requests) > 20
    assert all(json.loads(quoted(seen, "answer")).keys() == {"say"} for seen in server.requests)
    assert space.harness("report", "run", "--json").json["usage"] == usage


def test_a_run_without_a_well_scored_answer_is_incomplete(space):
    ran = audited(space, lambda case_id, answer: 1)
    assert (ran.code, ran.json["rows"]) == (3, 0)


def test_a_run_that_only_code_scored_has_nothing_to_audit(space):
    folder = space.recorded([{"a": 1}], [{"a": 1}], "accuracy(a)").json["folder"]
    ran = space.harness("audit", folder)
    assert ran.code == 2
    assert "no judgement to measure" in ran.err


@pytest.mark.parametrize(
    ("language", "said"),
    [("en", "24 of 24 faults put into 6 well-scored answers: 100%"), ("zh", "发现了 24 处")],
)
def test_the_audit_is_told_in_the_plans_language(space, language, said):
    with ModelServer(judge(notices_any_change)) as server:
        judged_run(space, server, orders(6), language=language)
        assert said in space.harness("audit", "run").out


RULES = "## Hard rules\n| Rule | Requirement |\n|-|-|\n" + "".join(
    f"| r{i} | It is so. |\n" for i in range(4)
)
RUBRICS = "".join(CLARITY.replace("clarity", f"r{i}") for i in range(4))
CHECKLISTS = "".join(
    f"## Checklist: r{i}\nIs it so?\n" + "".join(f"- Item {n}\n" for n in range(8)) for i in range(4)
)
JUDGEMENTS = {
    "rubrics": (RUBRICS, lambda dice: dice.randint(1, 5), lambda good, slips: (5 if good else 3) - slips()),
    "rules": (RULES, lambda dice: dice.random() < 0.5, lambda good, slips: good != slips()),
    "checklists": (
        CHECKLISTS,
        lambda dice: [dice.random() < 0.5 for _ in range(8)],
        lambda good, slips: [good != slips() for _ in range(8)],
    ),
}


@pytest.mark.parametrize("kind", JUDGEMENTS)
@pytest.mark.parametrize("at_random", [4, 1, 0])
def test_an_evaluator_that_scores_at_random_fails_and_a_slightly_noisy_one_passes(space, kind, at_random):
    (prompt, guess, read), dice = JUDGEMENTS[kind], Random(0)

    def verdict(case_id, answer):
        return {
            f"r{i}": guess(dice) if i < at_random else read(answer == sound(case_id), slips) for i in range(4)
        }

    def slips():
        return dice.random() < 0.08

    with ModelServer(judge(verdict)) as server:
        space.cases([{"id": i, "q": i} for i in orders(14)], answer=list(orders(14).values()))
        keys = {"agent": {"recorded": "answer"}, "output": {"format": "text"}, "concurrency": 1}
        space.plan(prompt=f"---\nmode: direct\n---\n{prompt}", evaluator=model(server, "judge"), **keys)
        space.run("--out", "run")
        ran = space.harness("audit", "run", "--json")
    assert ran.code == bool(at_random)
    assert ran.json["unsteady"] == [f"r{i}" for i in range(at_random)]
    assert ("unchanged answers" in space.harness("report", "run").out) == bool(at_random)


def test_a_change_that_a_check_caught_is_not_the_evaluators_miss(space):
    checks = "| whole | `len(text) > 60` |\n| own | `str(input.sample_id) in text` |\n"
    prompt = f"{PROMPT}\n## Hard rules\n| Rule | Check |\n|-|-|\n{checks}"
    ran = audited(space, lambda case_id, answer: 5 if answer else 1, prompt=prompt)
    assert (ran.code, ran.json["overall"]) == (0, {"tried": 6, "caught": 6, "unreadable": 0})
    assert ran.json["left_to_code"] == {"swapped": 6, "cut_in_half": 6, "changed_number": 6, "emptied": 0}
    assert "18 more" in space.harness("audit", "run").out


def test_a_number_that_is_held_against_its_truth_is_not_the_evaluators_miss(space):
    cases = [{"id": i, "q": i, "ground_truth": {"price": i}} for i in range(1, 7)]
    space.cases(cases, answer=[json.dumps({"price": i, "say": "It is cheap."}) for i in range(1, 7)])
    with ModelServer(judge(lambda case_id, answer: 5)) as server:
        keys = {"agent": {"recorded": "answer"}, "evaluator": model(server, "judge")}
        space.run("--out", "run", plan=space.plan("accuracy(price)", prompt=PROMPT, **keys))
        ran = space.harness("audit", "run", "--json")
    assert (ran.code, ran.json["overall"]["tried"], ran.json["left_to_code"]["changed_number"]) == (1, 18, 6)


@pytest.mark.parametrize(("verdict", "code"), [(lambda *row: 5, 3), (notices_any_change, 0)])
def test_a_gate_that_rests_on_an_evaluator_which_failed_its_audit_is_not_green(space, verdict, code):
    with ModelServer(judge(verdict)) as server:
        for out in ("run", "other"):
            judged_run(space, server, orders(6), out)
        space.harness("audit", "run")
    for runs in (("run", "other"), ("other", "run")):
        ran = space.harness("compare", *runs)
        assert (ran.code, "failed its audit" in ran.out.partition("Metric")[0]) == (code, bool(code))
