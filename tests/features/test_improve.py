import itertools
import threading
from pathlib import Path

import pytest

from harness.features.improve.writer import fenced, raised_version
from tests.support.improving import FIX, PROMPT, block, flawed, models, number_of, ticket_plan, tickets
from tests.support.model_server import Hang, ModelServer, error

MENDED = block(f"{PROMPT}\n{FIX}")
CALLS_FOR_40_CASES = 20 + 1 + 7 + 20 + 40
"""The old prompt, the writer, the failed cases, their half, and both prompts on the other half."""
COMMAND = ("improve", "plan.md", "--out", "agent.v2.md", "--max-calls")


def improve(space, calls=600, *arguments):
    return space.harness(*COMMAND, calls, "--json", *arguments)


def in_turn(*replies):
    left = itertools.chain(replies, itertools.repeat(replies[-1]))
    return lambda _: next(left)


def idle():
    numbers = itertools.count()
    return lambda _: block(f"{PROMPT} Take care, {next(numbers)}.")


def test_a_planted_flaw_is_mended_within_600_calls_by_a_writer_that_sees_no_held_out_case(space):
    writer = in_turn("No block.", block(PROMPT), block(f"{PROMPT} Be kind."), MENDED)
    with ModelServer(models(flawed, writer)) as server:
        ticket_plan(space, server, judged=True)
        ran = improve(space)

    assert (ran.code, ran.json["improved"], ran.json["ending"]) == (0, True, "no_failures")
    assert [each["fate"] for each in ran.json["rounds"]] == ["no_prompt", "repeated", "fixed_nothing", "best"]
    assert ran.json["calls"] == len(server.requests) <= 600
    assert Path("agent.v2.md").read_text() == f"---\nversion: 2\n---\n{PROMPT}\n{FIX}\n"
    assert f"\n+{FIX}" in ran.json["diff"]
    briefs = [seen.user for seen in server.requests if seen.model == "writer"]
    assert "tried already" in briefs[2] and "Be kind." in briefs[3]
    held = {int(each[1:]) for each in ran.json["held_out"]}
    told = " ".join(str(seen.body) for seen in server.requests if seen.model == "writer")
    seen_by_writer = {n for n in range(80) if f"ticket-{n}-" in told or f'"t{n}"' in told}
    assert len(held) == 40 and seen_by_writer and not seen_by_writer & held
    asked = [number_of(seen) for seen in server.requests if seen.model == "agent"]
    assert {asked.count(number) for number in held} == {2}
    assert ran.json["comparison"]["rows"]["wins"] == sum(number % 2 for number in held)


def test_a_gain_on_the_seen_cases_alone_is_no_gain_and_is_not_tested_twice(space):
    def learnt_by_heart(seen):
        return number_of(seen) % 2 == 0 or f"ticket-{number_of(seen)}-" in seen.system

    with ModelServer(models(learnt_by_heart, lambda seen: block(seen.user.replace("`", "")))) as server:
        ticket_plan(space, server)
        ran = improve(space)
        again = space.harness(*COMMAND, 6000)

    assert (ran.code, ran.json["improved"], ran.json["comparison"]["rows"]["wins"]) == (1, False, 0)
    assert not Path("agent.v2.md").exists() and len(server.requests) == ran.json["calls"]
    assert "no gain shown" in again.out and "40 held-out cases could show a gain on about" in again.out


def test_a_gain_that_breaks_a_critical_held_out_case_is_refused(space):
    with ModelServer(models(flawed, idle())) as server:
        ticket_plan(space, server)
        victim = next(n for each in improve(space).json["held_out"] if (n := int(each[1:])) % 2 == 0)
        cases = tickets()
        cases[victim]["tags"] = ["critical"]
        ticket_plan(space, server, cases)
        server.respond = models(
            lambda s: flawed(s) and not (number_of(s) == victim and FIX in s.system), in_turn(MENDED)
        )
        ran = improve(space)

    assert (ran.code, ran.json["improved"], ran.json["comparison"]["winner"]) == (1, False, "b")
    assert ran.json["comparison"]["causes"] == ["critical"]


def test_retries_count_and_a_higher_limit_goes_on_without_paying_twice(space):
    sound, tries = models(flawed, in_turn(MENDED)), itertools.count()
    with ModelServer(lambda s: error(500) if FIX in s.system and next(tries) < 16 else sound(s)) as server:
        ticket_plan(space, server, tickets(40))
        cut = improve(space, 95)
        assert (cut.code, cut.json["calls"], len(server.requests)) == (3, 95, 95)
        assert "--max-calls" in cut.json["stopped"]
        ran = improve(space, 200)

    assert (ran.code, ran.json["calls"]) == (0, len(server.requests))
    assert len(server.requests) == 16 + CALLS_FOR_40_CASES


def test_a_killed_search_repeats_only_the_call_in_flight_and_keeps_its_count(space):
    sound, calls, reached = models(flawed, in_turn(MENDED)), itertools.count(), threading.Event()

    def respond(seen):
        if next(calls) == 35:
            reached.set()
            return Hang()
        return sound(seen)

    with ModelServer(respond) as server:
        ticket_plan(space, server, tickets(40), concurrency=1)
        with space.start(*COMMAND, 100) as process:
            assert reached.wait(60)
            process.kill()
        ran = improve(space, 100)

    assert (ran.code, ran.json["calls"], len(server.requests)) == (0, *[CALLS_FOR_40_CASES + 1] * 2)


def test_the_budget_is_for_the_whole_search(space):
    with ModelServer(models(flawed, in_turn(MENDED))) as server:
        priced = {"price": {"input": 1e6, "output": 1e6}}
        ticket_plan(space, server, tickets(40), agent=priced, concurrency=1)
        whole = space.run().json["usage"]["agent"]["cost"]
        ran = improve(space, 600, "--set", f"budget={whole}")
    assert ran.code == 3 and "budget" in ran.json["stopped"]
    assert 20 < ran.json["calls"] <= 42


@pytest.mark.parametrize(
    ("cases", "arguments", "message"),
    [
        (80, ["--max-calls", 100], "take about 176 calls"),
        (11, [], "11 cases cannot show a gain"),
        (80, ["--out", "agent.v1.md"], "never overwritten"),
        (80, ["--set", "agent={command: [cat]}"], "only a model's prompt"),
        (80, ["--set", "assistant=null"], "Add assistant.model"),
    ],
)
def test_bad_input_costs_no_call(space, cases, arguments, message):
    with ModelServer(models(flawed, idle())) as server:
        ticket_plan(space, server, tickets(cases))
        ran = improve(space, 600, *arguments)
    assert (ran.code, server.requests) == (2, []) and message in ran.err
    assert not Path("reports").exists()


@pytest.mark.parametrize(
    ("reply", "prompt"),
    [
        ("Why.\n```markdown\nA\n```\nDone.", "A"),
        ("```\nA\n```json\n{}\n```\nB\n```", "A\n```json\n{}\n```\nB"),
        ("````\nA\n```\n{}\n```\n````", "A\n```\n{}\n```"),
        ("Was:\r\n~~~\r\nA\r\n~~~\r\nNow:\r\n```\r\nA, B\r\n```", "A, B"),
        ("<think>\n```\nA long draft\n```\n</think>\n```\nA\n```", "A"),
        ("```\nCut off", None),
        ("```\n\n```", None),
    ],
)
def test_the_prompt_is_taken_from_its_fenced_block(reply, prompt):
    assert fenced(reply) == prompt


@pytest.mark.parametrize(
    ("old", "new"), [(None, "2"), ("9", "10"), ("1.9", "'1.10'"), ("v03", "v04"), ("初稿", "初稿.2")]
)
def test_the_version_is_raised(old, new):
    assert raised_version(old) == f"version: {new}"


@pytest.mark.parametrize("spoil", [lambda text: text.replace("billing", "sales"), lambda text: text + "{"])
def test_a_dataset_that_is_edited_during_the_search_stops_it_until_it_is_put_back(space, spoil):
    dataset = Path("cases.jsonl")

    def edit_and_mend(_):
        dataset.write_text(spoil(sound))
        return MENDED

    with ModelServer(models(flawed, edit_and_mend)) as server:
        ticket_plan(space, server, tickets(40))
        sound = dataset.read_text()
        ran = improve(space)
        assert (ran.code, ran.json["calls"]) == (3, 21) and "Put it back" in ran.json["stopped"]
        dataset.write_text(sound)
        again = space.harness(*COMMAND, 600)
    assert (again.code, len(server.requests)) == (0, CALLS_FOR_40_CASES)
    assert "accuracy(team): 35% → 100%" in again.out


def test_a_search_has_the_folder_that_the_first_release_gave_it(space):
    with ModelServer(models(lambda _: True, idle())) as server:
        ticket_plan(space, server, tickets(12), judged=True)
        assert improve(space).json["folder"] == "reports/plan/improve-c3e32a97"


def test_the_writer_reads_the_rubric_and_a_second_search_counts_the_held_out_cases_again(space):
    with ModelServer(models(flawed, in_turn(MENDED))) as server:
        ticket_plan(space, server, tickets(40), judged=True)
        first = improve(space)
        space.write("other.md", f"{PROMPT} Be kind.")
        again = space.harness(*COMMAND, 600, "--out", "other.v2.md", "--set", "agent.prompt=other.md")
    assert "Vague." in next(seen.system for seen in server.requests if seen.model == "writer")
    assert first.json["held_out_uses"] == 1 and "have now been used 2 times" in again.out
