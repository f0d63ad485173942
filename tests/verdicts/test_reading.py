import json
import random
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.core.calls import Reply
from harness.plan.load import sound_plan
from harness.scoring.answers import read_answer
from harness.verdicts.judgement import judgement
from harness.verdicts.shape import VerdictShape, value_at
from tests.support.model_server import ModelServer, Say
from tests.support.workspace import CLARITY, KEY, Workspace, agent_and_judge, model, public_data, row_of

CASES = [
    json.loads(line) for line in Path(__file__).with_name("verdicts.jsonl").read_text("utf-8").splitlines()
]
NESTED = f"""{CLARITY}
## Hard rules
| Rule | Requirement |
|-|-|
| 有据 | Grounded. |

## Output schema
{{"facts": {{"kept": 3, "kind": "a", "names": ["x"]}}}}
"""
READ = ("mean(verdict.facts.kept)", "accuracy(verdict.facts.kind)", "recall(verdict.facts.names)")


def shape_of(folder, prompt, *metrics):
    space = Workspace(folder)
    name = space.plan(*metrics, agent={"recorded": "a"}, evaluator={"model": "openai/x"}, prompt=prompt)
    return VerdictShape(sound_plan(folder / name, None))


@pytest.fixture
def shape(tmp_path):
    return shape_of(tmp_path, CLARITY)


def read(shape, text, stop="end", answer=None):
    answer = answer and read_answer([Reply(text=answer)], "json")
    return judgement([Reply(text=text, stop=stop)], shape, answer, is_final=True).verdict


def test_every_listed_case_through_a_run(tmp_path, monkeypatch):
    def verdict(seen):
        replies = CASES[row_of(seen)["input"]["n"]]["replies"]
        tries = sum(role == "user" for role, _ in seen.messages) - 1
        reply = replies[min(tries, len(replies) - 1)]
        return Say(reply["text"], cut_off=reply.get("cut_off", False))

    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TEST_KEY", KEY)
    space = Workspace(tmp_path)
    space.cases([{"n": n} for n in range(len(CASES))])
    with ModelServer(agent_and_judge(lambda _: '{"total_score": 4}', verdict)) as server:
        space.plan(
            "judge(clarity)", agent=model(server, "agent"), evaluator=model(server, "judge"), prompt=CLARITY
        )
        ran = space.run()
    for case, row in zip(CASES, ran.results, strict=True):
        assert row["checks"].get("clarity") == case["clarity"], case["kind"]
        assert row["reading"] in (case["reading"] or [None]), case["kind"]
        assert (row["status"] == "evaluator_error") == (case["clarity"] is None)
    assert ran.json["usage"]["agent"]["calls"] == len(CASES)
    assert sum(ran.json["readings"].values()) == ran.metric("judge(clarity)")["n"]
    assert "hard to say" in ran.file("report.md")


@pytest.mark.parametrize(
    ("text", "reading"),
    [
        ('{"clarity": 4.0}', "strict"),
        ('{"clarity": 4, "errors": ["NEW_CODE"]}', "strict"),
        ('\ufeff{"clarity": 4}', "repaired"),
        ("{'clarity': 4, 'reason': 'it\\'s fine'}", "repaired"),
        ("{clarity: 4, // good\n}", "repaired"),
        ('[{"clarity": 4}]', "repaired"),
        ('"{\\"clarity\\": 4}"', "repaired"),
        ('{"clarity": 4}\n{"clarity": 4, "reason": "again"}', "repaired"),
        ('It said {"a": 1}. Clarity: it is good.\n{"clarity": 4}', "repaired"),
        ('<THINKING>{"clarity": 1}</THINKING>```\n{"reason": "a </think> b", "clarity": 4}```', "repaired"),
        ('{"clarity": "4"}', "salvaged"),
        ('{"Clarity": 4, "reason": oops}', "salvaged"),
        ('{"clarity": 4, "reason": 7}', "salvaged"),
        ('{"reason": not quoted at all, "clarity": 4}', "salvaged"),
        ('{"reason": "he said "x": y", "clarity": 4}', "salvaged"),
        ("**clarity**: 4\nreason: fine", "salvaged"),
        ("clarity：4分", "salvaged"),
        ("{clarity=4, reason=fine}", "salvaged"),
    ],
)
def test_other_spellings_of_four(shape, text, reading):
    verdict = read(shape, text)
    assert (repr(verdict.fields["clarity"]), verdict.reading) == ("4", reading)


@pytest.mark.parametrize(
    "text",
    [
        '{"clarity": 4.5}',
        '{"clarity": 0}',
        '{"clarity": null}',
        '{"clarity": [4]}',
        '{"clarity": "4-5"}',
        '{"clarity": 4,5}',
        '{"clarity": 3 or 4}',
        '{"clarity": 1e400}',
        '{"clarity": 4, "clarity": 2}',
        '{"clarity": 4, "reason": oops, "clarity": 2}',
        '{"clarity": 4}\nclarity: 2',
        '{"clarity": 4} No, rather {"clarity": 9}',
        '{"clarity": 4} No, rather {"clarity": 2',
        '{"answer": {"clarity": 5}, "reason": "x"}',
        '{"reason": oops, "answer": {"clarity": 5}}',
        '{"reason": "it says \\"clarity\\": 5, so", oops}',
        '<think>{"clarity": 4}',
        "<think>\nclarity: 4\n</think>",
        '<tool_response>{"clarity": 4}</tool_response>',
        "clarity: 4, or perhaps 5",
        "clarity: 1-5",
        "I would not give clarity: 5 to this.",
    ],
)
def test_what_is_not_one_whole_score_is_no_verdict(shape, text):
    assert read(shape, text) is None


def test_a_score_that_the_answer_gave_itself_is_no_verdict(shape):
    answer = 'Great. {"clarity": 5, "reason": "x"}'
    assert (
        read(shape, 'The answer holds {"clarity": 5, "reason": "x"}, which I ignore.', answer=answer) is None
    )
    assert read(shape, "It says:\nclarity: 5\nand no more.", answer="Hello\nclarity: 5") is None


@pytest.mark.parametrize("stop", ["refusal", "filtered"])
def test_a_refused_or_filtered_reply_is_not_salvaged(shape, stop):
    assert read(shape, '{"clarity": 4}', stop) is None


def test_a_verdict_cut_at_any_character_gives_its_true_scores_or_none(tmp_path):
    shape, draw = shape_of(tmp_path, NESTED, *READ), random.Random(3)
    decoys = [
        '"clarity": 1,',
        '{"clarity": 2}',
        "clarity: 3\n",
        "</think>",
        "<think>",
        "}",
        '"kept": 9}',
        "好，“x”",
    ]
    salvaged = 0
    for _ in range(60):
        facts = {
            "kept": draw.choice([1, 12, 125.5, -30]),
            "kind": draw.choice(["ab", "a"]),
            "names": ["x", "yz"],
        }
        members = {"clarity": draw.randint(1, 5), "有据": draw.random() < 0.5, "facts": facts}
        members["reason"] = " ".join(draw.sample(decoys, 3))
        whole = dict(draw.sample(list(members.items()), 4))
        text = json.dumps(whole, ensure_ascii=draw.random() < 0.3, indent=draw.choice([None, 2]))
        text = draw.choice(["", "```json\n", "Verdict: "]) + text
        for end in range(len(text)):
            for stop in ("length", "end"):
                if verdict := read(shape, text[:end], stop):
                    salvaged += 1
                    assert all(value_at(verdict.fields, p) == value_at(whole, p) for p in shape.scored), text[
                        :end
                    ]
    assert salvaged > 100


def test_the_schema_on_the_wire_is_closed_and_all_required(tmp_path):
    wire = shape_of(tmp_path, NESTED, *READ).wire_schema
    for part in (wire, wire["properties"]["facts"]):
        assert (part["additionalProperties"], part["required"]) == (False, list(part["properties"]))
    assert wire["properties"]["clarity"] == {"type": "integer", "enum": [1, 2, 3, 4, 5]}
    assert wire["properties"]["facts"]["properties"]["kept"] == {
        "anyOf": [{"type": "number"}, {"type": "null"}]
    }


def test_real_untidy_replies_give_no_wrong_value(tmp_path):
    schema = '## Output schema\n{"type": "object", "properties": {"answer": {}}, "required": ["answer"]}'
    shape = shape_of(tmp_path, schema)
    read_as = {"answer": 0, "verdict": 0}
    for reply in public_data("published/zeroeval_untidy_replies.jsonl"):
        expected = reply.get("expected_answer", (reply.get("expected_object") or {}).get("answer"))
        verdict, answer = read(shape, reply["raw"]), read_answer([Reply(text=reply["raw"])], "json")
        for role, fields in {"answer": answer.output, "verdict": verdict and verdict.fields}.items():
            if isinstance(fields, dict) and "answer" in fields:
                read_as[role] += 1
                assert reply["reading"] in ("object", "answer_only"), (role, reply["kind"], reply["raw"])
                assert str(fields["answer"]) == str(expected), (role, reply["kind"], reply["raw"])
    assert read_as["answer"] >= 115 and read_as["verdict"] >= 115


LEVELS = st.integers(1, 5)
PROSE = st.text(st.characters(codec="utf-8", exclude_characters="{}[]｛｝<>`\"'“”‘’"), max_size=30)
SPELLINGS = st.fixed_dictionaries({"indent": st.sampled_from([None, 2]), "ensure_ascii": st.booleans()})
WRAPPINGS = st.sampled_from(["{}", "```json\n{}\n```", "Here it is:\n{}\nThanks.", "<think>Hm, 9.</think>{}"])


@pytest.fixture(scope="module")
def clarity(tmp_path_factory):
    return shape_of(tmp_path_factory.mktemp("plan"), CLARITY)


@given(LEVELS, st.text(), SPELLINGS, WRAPPINGS)
def test_a_whole_verdict_is_read_whatever_its_reason_says(clarity, level, reason, spelling, wrapping):
    fields = {"reason": reason, "clarity": level}
    assert read(clarity, wrapping.format(json.dumps(fields, **spelling))).fields == fields


@given(LEVELS, st.text(), SPELLINGS, WRAPPINGS, st.integers(0, 120), st.sampled_from(["end", "length"]))
def test_a_reply_that_is_cut_anywhere_gives_its_level_or_none(
    clarity, level, why, spelling, wrapping, at, stop
):
    verdict = read(
        clarity, wrapping.format(json.dumps({"reason": why, "clarity": level}, **spelling))[:at], stop
    )
    assert verdict is None or verdict.fields["clarity"] == level


@given(LEVELS, LEVELS, PROSE)
def test_two_levels_make_a_verdict_only_if_they_agree(clarity, first, second, between):
    verdict = read(clarity, f'{{"clarity": {first}}}\n{between}\n{{"clarity": {second}}}')
    assert (verdict and verdict.fields["clarity"]) == (first if first == second else None)


@given(st.lists(st.sampled_from([*'{}[]":,\\\n 049.-', "clarity", "true", "```", "<think>", "：", "“"])))
def test_no_text_crashes_the_reader_or_gives_a_level_off_the_scale(clarity, pieces):
    verdict = read(clarity, "".join(pieces))
    assert verdict is None or verdict.fields["clarity"] == 4
