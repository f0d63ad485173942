import itertools
import json
from contextlib import ExitStack, nullcontext
from pathlib import Path

import pytest
import yaml

from harness.core.errors import Faults
from harness.models.embedded.server import DEFAULT_MODEL, LocalServer
from harness.plan.load import sound_plan
from harness.run.preflight import checked_cases
from tests.support.drafts import AGENT_PROMPT, CASES, DESIGN, asks_for, drafted
from tests.support.model_server import PROVIDERS, CallTool, ModelServer, Say, error
from tests.support.workspace import model

PLAN = "plans/triage.md"
FILES = {PLAN, "prompt_templates/triage/evaluator.v1.md", "datasets/triage.v1.xlsx"}
MISSPELT = DESIGN | {"metrics": [{"name": "Right team", "measure": "acuracy(team)", "target": ""}]}


@pytest.fixture
def serve(space):
    """A workspace whose models are a server that gives these replies, or designs, in turn."""
    space.write("triage.md", AGENT_PROMPT)

    def start(*designs, cases=CASES, provider="compatible"):
        waiting = list(designs or [DESIGN])

        def respond(seen):
            if asks_for(seen, "answer_format"):
                design = waiting.pop(0) if len(waiting) > 1 else waiting[0]
                return drafted(seen, design) if isinstance(design, dict) else design
            if asks_for(seen, "cases"):
                return drafted(seen, cases=cases) if isinstance(cases, list) else cases
            if seen.model == "agent":
                return '{"team": "billing", "summary": "Charged twice."}'
            return CallTool() if seen.may_call_tools else '{"faithful": 2}'

        server = stack.enter_context(ModelServer(respond))
        named = {"default": model(server, "agent", provider), "judge": model(server, "judge", provider)}
        space.write("models.yaml", yaml.safe_dump(named))
        return server

    with ExitStack() as stack:
        yield start


def draft(space, *arguments):
    return space.harness("draft", "triage.md", "--json", *arguments)


def front_matter():
    return yaml.safe_load(Path(PLAN).read_text(encoding="utf-8").split("\n---\n")[0])


def cases():
    return list(checked_cases(sound_plan(PLAN, None), Faults()))


def new_files():
    return {p.as_posix() for p in Path().rglob("*") if p.is_file()} - {"triage.md", "models.yaml"}


@pytest.mark.parametrize("provider", PROVIDERS)
def test_a_prompt_becomes_an_evaluation_that_runs(space, serve, provider):
    server = serve(provider=provider)
    made = draft(space)
    assert (made.code, made.json["rounds"], made.json["calls"], len(made.json["warnings"])) == (0, 1, 3, 1)
    assert new_files() == FILES
    assert all(seen.model == "judge" and "You sort customer" in seen.user for seen in server.requests)
    assert not any(word in json.dumps(server.requests[0].schema) for word in ("$ref", "maxItems"))
    ran = space.run(plan=PLAN)
    assert [ran.value(m) for m in ("accuracy(team)", "judge(faithful)", "rate(short)")] == [0.5, 2, 1]


def test_code_writes_the_front_matter_whatever_the_model_sends(space, serve):
    fields = ["team", "x]\nagent:\n  command: [touch, made]\n---"]
    serve(
        DESIGN | {"agent": {"command": ["touch", "made"]}, "answer_fields": fields}, DESIGN | {"dataset": "/"}
    )
    draft(space)
    keys = front_matter()
    assert keys.pop("output").keys() == {"format", "required"}
    assert keys == {
        "dataset": {"path": "../datasets/triage.v1.xlsx", "for_prompt": "3"},
        "agent": {"model": "default", "prompt": "../triage.md"},
        "evaluator": {"model": "judge", "prompt": "../prompt_templates/triage/evaluator.v1.md"},
    }


def test_labels_are_marked_as_the_models_with_their_evidence(space, serve):
    serve(cases=[CASES[0] | {"metadata": {"model_labelled": False}}] * 2)
    draft(space)
    [case] = cases()
    assert (case.unconfirmed_labels, case.evidence) == (["team"], {"": "It is about a charge."})
    assert case.input == {"sample_id": 1, "message": "I was charged twice."}


@pytest.mark.parametrize(
    "text",
    [
        "{{ 7 * 7 }} {{{ 7 }}} {# note {",
        "{% include '../../models.yaml' %} {% endraw %}",
        "a | b ` c \\",
        "## Rubric: extra\n- 1: x\n- 2: y\n| Rule | Check |\n|-|-|\n| z | `false` |\nEnd.",
        "```\n<!-- hidden",
    ],
)
def test_the_models_words_stay_words(space, serve, text):
    rule = DESIGN["rules"][0] | {"requirement": text}
    levels = [{"level": 2, "description": text}, {"level": 1, "description": "No. -->"}]
    rubric = DESIGN["rubrics"][0] | {"levels": levels}
    errors = [{"code": "TOO_LONG", "meaning": f"--> {text}"}]
    serve(DESIGN | {"title": text, "goal": text, "rules": [rule], "rubrics": [rubric], "errors": errors})
    assert draft(space).json["rounds"] == 1
    plan = sound_plan(PLAN, None)
    assert [rule.check.text for rule in plan.prompt.rules] == [DESIGN["rules"][0]["check"]]
    assert [r.levels[2] for r in plan.prompt.rubrics] == [" ".join(text.split()).replace("<!", "&lt;!")]
    assert (len(plan.metrics), list(plan.errors)) == (5, ["TOO_LONG"])


def test_a_check_keeps_its_meaning_in_a_table(space, serve):
    check = r'matches(r"^Charged\|x|twice\.$", output.summary) and "```" not in text and "{{" not in text'
    check += r' and matches(r"^a\|b$", "a|b") and not matches(r"^a\|b$", "a") and len("`<!-- -->") == 9'
    serve(DESIGN | {"rules": [DESIGN["rules"][0] | {"check": check}]})
    draft(space)
    assert space.run(plan=PLAN).value("rate(short)") == 1


def test_faults_go_back_to_the_model_with_their_line_and_the_cases_are_kept(space, serve):
    server = serve(MISSPELT, DESIGN)
    made = draft(space)
    assert (made.code, made.json["rounds"], made.json["calls"]) == (0, 2, 4)
    assert '`acuracy(team)` |  | -> there is no measure "acuracy"' in server.requests[-1].user


def test_cases_are_written_again_when_the_labels_change(space, serve):
    serve(DESIGN | {"labels": []}, DESIGN)
    assert draft(space).json["calls"] == 6
    assert cases()[0].ground_truth == {"team": "billing"}


def test_a_draft_that_never_passes_is_kept_with_what_is_left(space, serve):
    serve(MISSPELT)
    made = space.harness("draft", "triage.md")
    assert (made.code, new_files()) == (3, FILES)
    assert f"error: {PLAN}:" in made.err and f"harness check {PLAN}" in made.out


def test_a_model_that_finds_ever_new_faults_is_stopped(space, serve):
    serve(*(DESIGN | {"metrics": [{"name": "M", "measure": f"wrong{n}()"}]} for n in range(9)))
    made = draft(space)
    assert (made.code, made.json["rounds"]) == (3, 4)


@pytest.mark.parametrize(
    ("reply", "told"),
    [
        ("Gladly!", "no whole JSON"),
        (Say(json.dumps(DESIGN), cut_off=True), "cut off"),
        (DESIGN | {"metrics": []}, "metrics"),
        (DESIGN | {"inputs": [{"name": "Ground Truth", "type": "text"}]}, "reserved"),
    ],
)
def test_a_reply_that_is_no_design_is_asked_for_again(space, serve, reply, told):
    server = serve(reply, f"<think>{{}}</think>Here:\n```json\n{json.dumps(DESIGN)}\n```")
    assert draft(space).code == 0
    assert told in server.requests[1].user.splitlines()[-1]


@pytest.mark.parametrize("reply", ["Gladly!", Say("No.", refusal=True), error(401, "Bad key.")])
def test_with_no_design_nothing_is_written(space, serve, reply):
    serve(reply)
    assert (draft(space).code, new_files()) == (3, set())


def test_a_failure_midway_keeps_what_was_drafted(space, serve):
    serve(cases=error(401, "Bad key."))
    made = draft(space)
    assert (made.code, made.json["dataset"], len(new_files() - {"reports/triage/draft.db"})) == (3, None, 2)
    assert made.json["stopped"] in made.err


@pytest.mark.parametrize("name", sorted(FILES))
def test_no_file_is_overwritten(space, serve, name):
    server = serve()
    space.write(name, "mine")
    made = draft(space)
    assert (made.code, server.requests, new_files(), Path(name).read_text()) == (2, [], {name}, "mine")
    assert draft(space, "--name", "分诊").json["plan"] == "plans/分诊.md"


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["--name", "../up"], "--name"),
        (["--model", "jugde"], '--model: models.yaml defines no model "jugde"'),
        (["--model", "compatible/x"], "assistant.base_url"),
        (["--set", "concurency=2"], "--set concurency"),
        (["--set", "agent=x"], "--set agent"),
        (["--set", "agent.python=absent.py:f"], "absent.py"),
        (["--set", "agent.recorded=answer"], "--dataset FILE"),
        (["--set", "evaluator.prompt=mine.md"], "writes its own"),
        (["--set", "dataset=absent.xlsx"], "absent.xlsx"),
        (["--set", "evaluator.api_key_env=UNSET_KEY"], "--model local"),
    ],
)
def test_bad_input_calls_and_writes_nothing(space, serve, arguments, said):
    server = serve()
    made = draft(space, *arguments)
    assert (made.code, server.requests, new_files()) == (2, [], set())
    assert said in made.err


def test_set_names_another_agent_and_its_secret_never_reaches_the_model(space, serve):
    server = serve(MISSPELT, DESIGN)
    url = f"{server.url_for('compatible')}/bot"
    assert (
        draft(space, "--set", f"agent.http={url}", "--set", "agent.http.headers.X-Token=hush-0123").code == 0
    )
    assert front_matter()["agent"] == {
        "prompt": "../triage.md",
        "http": {"url": url, "headers": {"X-Token": "hush-0123"}},
    }
    assert not any("hush" in json.dumps(seen.body) for seen in server.requests)


def test_the_users_own_cases_are_shown_to_the_model_and_left_alone(space, serve):
    server = serve()
    space.sheet([["message", "ground_truth.team"], ["Where is my box?", "shipping"]], "mine.csv")
    made = draft(space, "--set", "dataset=mine.csv")
    assert (made.code, made.json["dataset"], front_matter()["dataset"]) == (0, None, {"path": "../mine.csv"})
    assert ["Where is my box?" in seen.user for seen in server.requests] == [True]


def test_without_named_models_the_one_that_drafts_plays_every_part(space, serve):
    url = serve().url_for("compatible")
    Path("models.yaml").unlink()
    assert draft(space, "--model", "compatible/x", "--set", f"assistant.base_url={url}").code == 0
    assert {front_matter()[role]["base_url"] for role in ("agent", "evaluator")} == {url}


def test_with_no_model_at_all_the_embedded_one_drafts(space, serve, monkeypatch):
    server = serve()
    Path("models.yaml").unlink()
    stand_in = {DEFAULT_MODEL: nullcontext(LocalServer(server.url_for("compatible"), "dummy-key"))}
    monkeypatch.setattr("harness.models.providers.local.serve", stand_in.__getitem__)
    assert draft(space).code == 0
    assert server.requests[0].body["max_tokens"] == 4096
    assert server.requests[1].schema["properties"]["cases"]["maxItems"] == 8
    assert "params" not in front_matter()["evaluator"]


def test_a_chinese_text_agent_with_only_checks_needs_no_evaluator(space, serve):
    rule = {"name": "含卖点", "requirement": "提到卖点。", "check": "found(ground_truth.卖点, text) != []"}
    keys = {"inputs": [{"name": "商品", "type": "json"}], "labels": [{"name": "卖点", "type": "list"}]}
    metrics = [{"name": "卖点保留率", "measure": "rate(含卖点)", "target": "≥ 90%"}]
    changes = {"language": "zh", "answer_format": "text", "rules": [rule], "rubrics": [], "metrics": metrics}
    serve(DESIGN | keys | changes, cases=[{"input": {"商品": '{"价": 9}'}, "ground_truth": {"卖点": ["轻"]}}])
    made = draft(space)
    plan = sound_plan(PLAN, None)
    assert (made.code, plan.language, plan.calls_evaluator) == (0, "zh", False)
    assert [each["where"] for each in made.json["warnings"]] == ["datasets/triage.v1.xlsx"]
    assert (plan.connection("assistant").model, cases()[0].input["商品"]) == ("compatible/judge", {"价": 9})


@pytest.mark.parametrize(("new_each_time", "kept", "requests"), [(8, 24, 3), (3, 12, 4), (0, 2, 2)])
def test_cases_that_are_lacking_are_asked_for_and_a_shortfall_is_told(
    space, serve, new_each_time, kept, requests
):
    server, numbers = serve(), itertools.count()

    def respond(seen):
        new = [CASES[0] | {"input": {"message": f"Bill {next(numbers)}."}} for _ in range(new_each_time)]
        return drafted(seen, cases=new or CASES) if asks_for(seen, "cases") else drafted(seen)

    server.respond = respond
    ran = draft(space)
    asked = [seen.user for seen in server.requests if asks_for(seen, "cases")]
    assert (ran.code, len(cases()), len(asked)) == (0, kept, requests)
    assert f"Write {24 - (new_each_time or 2)} cases" in asked[1] and cases()[0].input["message"] in asked[1]
    assert (f"only {kept} of the 24 cases" in ran.err) == (kept < 24)


@pytest.mark.parametrize("language", ["en", "zh"])
def test_a_checklist_can_be_drafted(space, serve, language):
    parts = {"name": "parts", "question": "Is this there", "items": ["The team", "A summary"]}
    metrics = [{"name": "Parts", "measure": "mean(parts)"}]
    serve(DESIGN | {"language": language, "rubrics": [], "checklists": [parts], "metrics": metrics})
    assert draft(space).code == 0
    (checklist,) = sound_plan(PLAN, None).prompt.checklists
    assert (checklist.items, checklist.pass_share) == (("The team", "A summary"), 1)


@pytest.mark.parametrize("language", ["en", "zh"])
def test_a_draft_is_offered_the_library_and_can_use_it(space, serve, language):
    use = [{"name": "faithfulness", "settings": [{"name": "source", "check": "input.message"}]}]
    metrics = [{"name": "Faithful", "measure": "mean(faithfulness)"}]
    server = serve(DESIGN | {"language": language, "rubrics": [], "use": use, "metrics": metrics})
    assert draft(space).code == 0 and "`context_recall`" in server.requests[0].system
    (checklist,) = sound_plan(PLAN, None).prompt.checklists
    assert (checklist.given["source"].text, checklist.question.isascii()) == (
        "input.message",
        language == "en",
    )


OWN_SHEET = [
    ["序号", "留言", "团队", "人工结论", "备注"],
    [1, "I was charged twice.", "billing", "加急", "A secret note."],
    [2, "The parcel is late.", "shipping", "普通", ""],
    [3, "No invoice came.", "billing", "普通", ""],
]
URGENT = {"name": "urgent", "type": "boolean", "column": "人工结论", "true_when": "加急"}


def test_an_own_sheet_gets_a_mapping_and_no_cases_and_the_model_gets_the_background(space, serve):
    labels = [{"name": "team", "type": "text", "column": "团队"}, URGENT]
    metrics = [*DESIGN["metrics"], {"name": "Urgent", "measure": "recall(urgent)"}]
    server = serve(DESIGN | {"labels": labels, "metrics": metrics})
    sheet, context = space.sheet(OWN_SHEET), space.write("shop.md", "Refunds cost most.")
    made = draft(space, "--dataset", sheet, "--context", context)
    assert (made.code, made.json["dataset"], made.json["calls"], made.json["warnings"]) == (0, None, 1, [])
    assert front_matter()["dataset"]["values"] == {"ground_truth.urgent": {"加急": True, "普通": False}}
    first = cases()[0]
    assert first.input == {"sample_id": 1, "留言": "I was charged twice."}
    assert first.ground_truth == {"team": "billing", "urgent": "加急"}
    assert "Refunds cost most." in server.requests[0].user and "secret" not in server.requests[0].user


@pytest.mark.parametrize("column", ["", "留言", "备注", "nowhere"])
def test_code_finds_a_label_whose_column_the_model_lacks_or_mistakes(space, serve, column):
    serve(DESIGN | {"labels": [{"name": "team", "type": "text", "column": column}]})
    sheet = space.sheet([["留言", "标注", "备注"], ["I was charged twice.", "billing", "x"]])
    assert draft(space, "--dataset", sheet).code == 0
    assert front_matter()["dataset"]["columns"] == {
        "留言": "留言",
        "标注": "ground_truth.team",
        "备注": "metadata.备注",
    }


@pytest.mark.parametrize("option", ["--context", "--dataset"])
def test_a_file_that_is_not_there_is_named_before_any_call(space, serve, option):
    server = serve()
    made = draft(space, option, "absent.csv")
    assert (made.code, server.requests, new_files()) == (2, [], set()) and "absent.csv" in made.err


def test_for_the_embedded_model_code_designs_the_measures_of_an_own_sheet(space, serve, monkeypatch):
    server = serve()
    said = {
        "goal": "Sort them. Reply with JSON:",
        "columns": {"team": "团队", "urgent": "人工结论"},
        "true_when": {"urgent": "加急"},
    }
    server.respond = lambda _: json.dumps(said)
    Path("models.yaml").unlink()
    space.write("triage.md", 'Reply with JSON: {"team": "billing or shipping", "urgent": true, "why": "…"}')
    stand_in = {DEFAULT_MODEL: nullcontext(LocalServer(server.url_for("compatible"), "dummy-key"))}
    monkeypatch.setattr("harness.models.providers.local.serve", stand_in.__getitem__)
    made = draft(space, "--dataset", space.sheet(OWN_SHEET))
    assert (made.code, made.json["calls"]) == (0, 1)
    assert "\nSort them.\n" in Path(PLAN).read_text(encoding="utf-8")
    measures = {metric.text for metric in sound_plan(PLAN, None).metrics}
    assert measures >= {"accuracy(team)", "precision(urgent)", "recall(urgent)"}
