import itertools
import threading
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness import api
from harness.features.calibrate.tuning import sign_flip_test
from tests.support.improving import block
from tests.support.judging import by_the_words, items_of, plan_of
from tests.support.model_server import Hang, ModelServer, error
from tests.support.tuning import HINT, RUBRIC, erratic, labelled_run, misreading, models, truth
from tests.support.workspace import model, row_of

MENDED = block(f"{HINT}\n{RUBRIC}")
COMMAND = ("calibrate", "run", "--labels", "labels.csv", "--tune", "--out")
CALLS_FOR_40_CASES = 1 + 8 + 20 + 40
"""The writer, the disagreements, their half, and both prompts on the other half."""


def tune(space, *arguments, calls=300, out="judge/v2.md"):
    return space.harness(*COMMAND, out, "--max-calls", calls, "--json", *arguments)


def in_turn(*replies):
    left = itertools.chain(replies, itertools.repeat(replies[-1]))
    return lambda _: next(left)


def idle():
    numbers = itertools.count()
    return lambda _: block(f"Take care, {next(numbers)}.\n{RUBRIC}")


def to(server, name):
    return [seen for seen in server.requests if seen.model == name]


@pytest.mark.parametrize("is_recorded", [True, False])
def test_a_misreading_is_mended_without_the_agent_by_a_writer_that_sees_no_held_out_case(space, is_recorded):
    with ModelServer(models(misreading, in_turn(MENDED))) as server:
        keys = {} if is_recorded else {"agent": model(server, "agent")}
        labelled_run(space, server, prompt=f"---\nversion: 3  # mine\nmode: agent\n---\n{RUBRIC}", **keys)
        Path("cases.csv").unlink()
        ran = tune(space)

    assert (ran.code, ran.json["improved"], ran.json["held_out_uses"], ran.json["warnings"]) == (
        0,
        True,
        1,
        [],
    )
    assert Path("judge/v2.md").read_text() == f"---\nversion: 4\nmode: agent\n---\n{HINT}\n{RUBRIC}\n"
    assert ran.json["calls"] == len(server.requests) and not to(server, "agent")
    held, (brief,) = set(map(int, ran.json["held_out"])), to(server, "writer")
    told = {n for n in range(40) if f"question-{n}-" in str(brief.body)}
    assert len(held) == 20 and told and not told & held
    assert '"evaluator": 1' in brief.user and "Too short." in brief.user
    judged = [int(row_of(seen)["id"]) for seen in to(server, "judge") if seen.schema]
    assert {judged.count(n) for n in held} == {2}
    wrong, found = [n for n in held if n % 2 == 0 and truth(n) > 1], ran.json["comparison"]
    assert (found["wins"], found["losses"], found["p"]) == (len(wrong), 0, 2 / 2 ** len(wrong))
    assert found["checks"]["clarity"]["a"]["distance"] == pytest.approx(sum(truth(n) - 1 for n in wrong) / 80)
    assert found["checks"]["clarity"]["b"] == {"distance": 0, "agreement": 1, "kappa": 1}


def test_labels_on_only_the_wrong_verdicts_of_an_erratic_judge_bring_no_gain(space):
    with ModelServer(models(erratic(1), idle())) as server:
        rows = labelled_run(space, server, 100).results
        wrong = [n for n, row in enumerate(rows) if row["verdict"]["clarity"] != truth(n)]
        space.sheet([["id", "human.clarity"], *([n, truth(n)] for n in wrong)], "labels.csv")
        ran = tune(space, calls=120)
        again = space.harness(*COMMAND, "judge/v2.md", "--max-calls", 3000)

    assert ran.json["rounds"][0]["fate"] == "best" and ran.json["comparison"]["losses"]
    assert (ran.code, ran.json["improved"], Path("judge/v2.md").exists()) == (1, False, False)
    assert "no gain shown" in again.out and len(server.requests) == ran.json["calls"]


def test_one_grade_for_all_is_no_gain_though_it_is_closer_to_lopsided_labels(space):
    with ModelServer(
        models(lambda n, seen: 5 if HINT in seen.system else 3 if n % 8 else 1, in_turn(MENDED))
    ) as server:
        labelled_run(space, server)
        space.sheet([["id", "human.clarity"], *([n, 5 if n % 8 else 3] for n in range(40))], "labels.csv")
        ran = tune(space)
    assert (ran.code, ran.json["comparison"]) == (1, None)
    assert ran.json["rounds"][0]["fate"] == "no_better" and ran.json["rounds"][0]["wins"] > 12


WHOLE = f"""{RUBRIC}
Pass: 1

## Hard rules
| Rule | Requirement | Check |
|-|-|-|
| clean | No banned word. | `not found(banned, text)` |

## Checklist: parts
Is this there?
- A greeting

{{% include "notes.md" %}} The title is {{{{ title }}}}.

## Output schema
{{"clarity": 3, "reason": "why"}}"""


@pytest.fixture
def whole(space):
    def grade(number, seen):
        return {"clarity": misreading(number, seen), "parts": [True]}

    space.write("judge/banned.txt", "darn")
    space.write("judge/notes.md", "Be fair.")
    space.write("judge/private.md", "A secret.")
    with ModelServer(models(grade, in_turn(block(f"{HINT}\n{WHOLE}")))) as server:
        labelled_run(space, server, prompt=f"---\nmode: direct\nlists: {{banned: banned.txt}}\n---\n{WHOLE}")
        server.write = lambda *replies: setattr(
            server, "respond", models(grade, in_turn(*map(block, replies)))
        )
        yield server


@pytest.mark.parametrize(
    "edits",
    [
        [
            ("Rubric: clarity", "Rubric: plainness", 'It lacks the rubric "clarity".'),
            ("- 5: Plain.\n", "", 'It changes the scale of the rubric "clarity".'),
            ("Pass: 1", "Pass: 2", 'It changes the Pass of the rubric "clarity".'),
            ("not found", "found", 'It changes the Check of the rule "clean".'),
            ("A greeting", "A farewell", 'It changes the Items of the checklist "parts".'),
        ],
        [
            ('"why"}', '"why", "mood": "x"}', "It changes the fields of the Output schema."),
            ("## Rubric", "---\nsees: [answer]\n---\n## Rubric", "It changes `sees` in the front matter."),
            ("notes.md", "private.md", "It includes a file that the old prompt does not."),
            ("Pass: 1", "When: `len(text) > 9`\nPass: 1", 'It changes the When of the rubric "clarity".'),
            ("{{ title }}", "{{ title", "the template is broken"),
        ],
    ],
)
def test_a_rewrite_of_more_than_wording_is_refused_untried_and_its_writer_is_told(space, whole, edits):
    whole.write(*(WHOLE.replace(old, new) for old, new, _ in edits), WHOLE)
    ran = tune(space)
    assert ran.code == 1 and not to(whole, "judge")
    for (*_, fault), outcome, brief in zip(edits, ran.json["rounds"], to(whole, "writer")[1:], strict=False):
        assert outcome["fate"] == "refused" and fault in brief.user
    assert "Be fair." in whole.requests[0].system


def test_a_prompt_written_to_another_folder_finds_its_includes_and_lists(space, whole):
    whole.write(f"---\nversion: 7\nmode: direct\n---\n{HINT}\n{WHOLE}")
    ran = tune(space, out="elsewhere/new.md")
    assert (ran.code, ran.json["warnings"]) == (0, []) and "{{ title }}" in Path(
        "elsewhere/new.md"
    ).read_text()
    assert space.run("--set", "evaluator.prompt=elsewhere/new.md").value("judge(clarity)") == 3
    assert "Be fair." in whole.requests[-1].system


def test_a_lost_include_and_an_edit_since_the_run_are_pointed_out(space, whole):
    Path("judge/notes.md").unlink()
    space.write("judge/v1.md", RUBRIC)
    ran = tune(space)
    assert ran.code == 0 and "notes.md" in ran.err and "edited after the run" in ran.err


def test_a_killed_search_repeats_only_the_call_in_flight_and_keeps_its_count(space):
    sound, calls, reached = models(misreading, in_turn(MENDED)), itertools.count(), threading.Event()

    def respond(seen):
        if next(calls) == 40 + 35:
            reached.set()
            return Hang()
        return sound(seen)

    with ModelServer(respond) as server:
        labelled_run(space, server, concurrency=1)
        with space.start(*COMMAND, "judge/v2.md", "--max-calls", 100) as process:
            assert reached.wait(60)
            process.kill()
        ran = tune(space, calls=100)
    assert (ran.code, ran.json["calls"], len(server.requests)) == (0, *[CALLS_FOR_40_CASES + 1] * 2)


def test_retries_never_pass_the_limit_and_a_higher_one_goes_on(space):
    sound, tries = models(misreading, in_turn(MENDED)), itertools.count()
    with ModelServer(lambda s: error(500) if HINT in s.system and next(tries) < 8 else sound(s)) as server:
        labelled_run(space, server)
        cut = tune(space, calls=73)
        assert (cut.code, cut.json["calls"], len(server.requests)) == (3, 73, 73)
        ran = api.calibrate("run", tune=True, out="judge/v2.md", max_calls=200)
    assert (ran.improved, ran.calls) == (True, CALLS_FOR_40_CASES + 8)


def test_a_second_search_on_the_same_labels_says_that_they_were_used_before(space):
    with ModelServer(models(misreading, in_turn(MENDED))) as server:
        labelled_run(space, server)
        tune(space)
        ran = space.harness(*COMMAND, "v3.md", "--max-calls", 300, "--set", "assistant.params.seed=1")
    assert "have now been used 2 times" in ran.out and "name it as the plan's evaluator.prompt" in ran.out
    assert "of the scale, exact agreement" in ran.out


def test_a_checklist_that_a_panel_asks_item_by_item_is_tuned_on_its_shares(space):
    text = "## Checklist: facts_kept\nIs it stated?\nItems: `ground_truth.facts`\nAsk: each"
    cases = [{"id": n, "say": "red big", "ground_truth": {"facts": ["red", "big", "new"]}} for n in range(12)]

    def respond(seen):
        if seen.model == "writer":
            return block(f"{HINT}\n{text}")
        is_missed = items_of(seen) == "big" and HINT not in seen.system
        return '{"facts_kept": false, "reason": "No."}' if is_missed else by_the_words(seen)

    with ModelServer(None) as server:
        panel = [model(server, name) for name in ("a", "b")]
        space.run("--out", "run", plan=plan_of(space, server, text, cases=cases, judge=respond, panel=panel))
        space.sheet([["id", "human.facts_kept"], *([n, "2/3"] for n in range(12))], "labels.csv")
        sets = [f"--set=assistant.{key}={value}" for key, value in model(server, "writer").items()]
        assert "take about 153 calls" in tune(space, *sets, calls=100).err
        ran = tune(space, *sets)
    assert (ran.code, ran.json["calls"], ran.json["comparison"]["gain"]) == (0, 1 + 24 * 6, 0.33)
    assert '"items": {"red": true, "big": false, "new": false}' in to(server, "writer")[0].user


@pytest.mark.parametrize(
    ("count", "arguments", "message"),
    [
        (40, ["--max-calls", 60], "take about 73 calls"),
        (11, [], "11 labelled cases cannot show a gain"),
        (12, ["--out", "judge/v1.md"], "never overwritten"),
        (12, ["--sample", 3], "give it or --tune"),
        (12, ["--set", "evaluator.model=openai/other"], "Start a new run"),
    ],
)
def test_bad_input_costs_no_call(space, count, arguments, message):
    with ModelServer(models(misreading, idle())) as server:
        labelled_run(space, server, count)
        ran = tune(space, *arguments)
    assert (ran.code, server.requests) == (2, []) and message in ran.err


def test_its_options_are_refused_one_without_the_other(space):
    assert "--max-calls 300" in space.harness("calibrate", "run", "--tune").err
    assert "this is for --tune" in space.harness("calibrate", "run", "--max-calls", 5).err


@given(st.lists(st.integers(-100, 100), max_size=8))
def test_p_is_the_share_of_sign_flips_with_as_large_a_sum(gains):
    sums = [sum(flipped) for flipped in itertools.product(*((gain, -gain) for gain in gains))]
    assert sign_flip_test(gains) == pytest.approx(sum(abs(s) >= abs(sum(gains)) for s in sums) / len(sums))
