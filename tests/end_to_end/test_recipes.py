"""The files and commands of docs/recipes.md, taken from the page itself."""

import json
import re
import shlex
from pathlib import Path

import jsonschema_rs
import openpyxl
import pytest

from tests.agents import conftest as agents
from tests.agents.test_streams import DIFY_FAILURES, coze, dify
from tests.support.workspace import ROOT, Ran

service = agents.service
PAGE = (ROOT / "docs" / "recipes.md").read_text(encoding="utf-8")
FILE = re.compile(r"^`([\w.]+)`:\n\n(?:```\w+\n(.*?)^```|((?:\|[^\n]*\n)+))", re.M | re.S)


def sections():
    found, title, is_fenced = {}, "", False
    for line in PAGE.splitlines(keepends=True):
        is_fenced ^= line.startswith("```")
        title = line[3:].strip() if line.startswith("## ") and not is_fenced else title
        found[title] = found.get(title, "") + line
    return found


def rows_of(table):
    header, _, *lines = table.splitlines()
    cells = [[cell.strip().strip("`") for cell in line.split("|")[1:-1]] for line in [header, *lines]]
    return [[int(cell) if cell.isdigit() else cell for cell in row] for row in cells]


class Recipe:
    def __init__(self, space, title):
        self.space, text = space, sections()[title]
        for name, content, table in FILE.findall(text):
            if table:
                self.sheet, (self.header, *self.rows) = name, rows_of(table)
                self.fill(self.rows)
            else:
                space.write(name, content)
        self.commands = [shlex.split(line)[1:] for line in re.findall(r"^harness .*", text, re.M)]

    def fill(self, rows):
        cells = [[as_json(c) if isinstance(c, dict | list) else c for c in row] for row in rows]
        self.space.sheet([self.header, *cells], self.sheet)
        return self

    def edit(self, name, old, new):
        text = (self.space.root / name).read_text(encoding="utf-8")
        assert old in text
        self.space.write(name, text.replace(old, new))
        return self

    def first(self) -> Ran:
        return self.space.harness(*self.commands[0])

    def run(self) -> Ran:
        ran = self.space.harness(*self.commands[-1], "--json")
        assert ran.code != 2, ran.out + ran.err
        return ran


@pytest.fixture
def recipe(space, service, monkeypatch):
    monkeypatch.setenv("AGENT_URL", service.url)
    monkeypatch.setenv("AGENT_TOKEN", "dummy-token-0123")
    return lambda title: Recipe(space, title)


def as_json(value):
    return json.dumps(value, ensure_ascii=False)


def sheet(ran, name):
    """The lines of a sheet of the results workbook."""
    book = openpyxl.load_workbook(Path(ran.json["folder"]) / "results.xlsx")
    return [[value for value in row if value is not None] for row in book[name].values]


def column(ran, key):
    return [row[key] for row in ran.results]


def items(*ids, bad=True):
    return [{"id": each, "bad": bad} for each in ids]


def test_every_recipe_is_in_the_index_and_in_a_test():
    source = Path(__file__).read_text(encoding="utf-8")
    for title in filter(None, sections()):
        assert f"(#{title.lower().replace(' ', '-')})" in sections()[""]
        assert f'recipe("{title}")' in source


def test_items_are_pooled_and_named(recipe):
    ran = recipe("Items within a row").run()
    assert (ran.code, ran.value("precision(items[id].bad)"), ran.value("recall(items[id].bad)")) == (
        1,
        0.5,
        1,
    )
    assert all(f"items[{name}].bad" in ran.file("report.md").replace("\\", "") for name in "bc")
    assert ["differs" in line for line in sheet(ran, "Items")[1:]] == [False, False, True, True]


@pytest.mark.parametrize("order", ["abcdefghi", "ihgfedcba", "ecgaibhdf"])
def test_one_of_one_and_one_of_nine_give_a_fifth_in_any_order(recipe, order):
    nine = [2, items("a") + items(*"bcdefghi", bad=False), {"items": items(*order)}]
    ran = recipe("Items within a row").fill([[1, items("a"), {"items": items("a")}], nine]).run()
    precision = ran.metric("precision(items[id].bad)")
    assert (precision["value"], precision["n"]) == (0.2, 10)
    assert precision["high"] > 0.51  # Wilson's bound for ten independent items


@pytest.mark.parametrize(
    ("given", "errors", "precision", "recall"),
    [
        (items(2, 1), [], 1, 1),
        (items("1", 2.0), [], 1, 1),
        (items(1), ["MISSING_FIELD"], 1, 0.5),
        ([*items(1), {"id": 2}], ["MISSING_FIELD"], 1, 0.5),
        (items(1, 2, 3), ["WRONG_CHOICE"], 2 / 3, 1),
        (items(1, 2) + items(3, bad=False), ["WRONG_CHOICE"], 1, 1),
        (items(1, 2, 2), ["WRONG_CHOICE"], 2 / 3, 1),
        ([*items(1), {"bad": True}], ["MISSING_FIELD", "WRONG_CHOICE"], 0.5, 0.5),
        ([*items(1), "2"], ["MISSING_FIELD", "WRONG_CHOICE"], 1, 0.5),
        ([], ["MISSING_FIELD"], None, 0),
        ("none", ["MISSING_FIELD"], None, 0),
    ],
)
def test_a_missing_extra_repeated_or_nameless_item_fails_its_row(recipe, given, errors, precision, recall):
    ran = recipe("Items within a row").fill([[1, items(1, 2), {"items": given}]]).run()
    assert (column(ran, "status"), column(ran, "errors")) == (["failed" if errors else "passed"], [errors])
    assert ran.value("precision(items[id].bad)") == pytest.approx(precision)
    assert ran.value("recall(items[id].bad)") == recall


def test_an_item_given_twice_counts_the_same_in_either_order(recipe):
    twice = items(1) + items(1, bad=False)
    made = recipe("Items within a row")
    runs = [made.fill([[1, items(1), {"items": given}]]).run() for given in (twice, twice[::-1])]
    assert runs[0].json["metrics"] == runs[1].json["metrics"]


def test_items_pair_by_position_without_an_id(recipe):
    made = recipe("Items within a row").edit("plan.md", "[id]", "[]")
    truth = [{"bad": True}, {"bad": False}]
    ran = made.fill([[1, truth, {"items": truth}], [2, truth, {"items": truth[::-1]}]]).run()
    assert (column(ran, "status"), ran.value("precision(items[].bad)")) == (["passed", "failed"], 0.5)


@pytest.mark.parametrize("truth", [items(1, 1), [{"bad": True}], "a, b"])
def test_labelled_items_that_cannot_be_paired_are_refused(recipe, truth):
    ran = recipe("Items within a row").fill([[1, truth, {"items": []}]]).first()
    assert ran.code == 2
    assert "ground_truth.items" in ran.err


@pytest.mark.parametrize(
    "typed", [None, "清新, 复古", "清新，复古，", "[清新, 复古]", '["清新", "复古"]', "清新\n复古"]
)
def test_label_sets_are_pooled_however_they_are_typed(recipe, typed):
    made = recipe("Label sets")
    made.rows[0][2] = typed or made.rows[0][2]
    ran = made.fill(made.rows).run()
    assert [ran.value(f"{name}(styles)") for name in ("precision", "recall", "exact_match")] == [0.75, 1, 0.5]
    assert "最低价" in ran.file("report.md")
    assert any("最低价" in line for line in sheet(ran, "明细"))


def test_no_label_is_a_label_set_and_a_blank_cell_is_none(recipe):
    answers = [("[]", []), ("[]", ["复古"]), ("", ["复古"]), ("清新、复古", ["复古", "复古"]), ("极简", None)]
    rows = [[n, "裙", truth, {"styles": given}] for n, (truth, given) in enumerate(answers, 1)]
    ran = recipe("Label sets").fill(rows).run()
    assert column(ran, "status") == ["passed", "failed", "passed", "failed", "failed"]
    assert [ran.value(f"{name}(styles)") for name in ("precision", "recall", "exact_match")] == [
        0.5,
        pytest.approx(1 / 3),
        0.25,
    ]


def test_a_lone_number_in_a_column_of_label_sets_is_a_set_of_one(recipe):
    rows = [[1, "裙", "3、7", {"styles": [7, 3]}], [2, "裙", 3, {"styles": [3]}]]
    ran = recipe("Label sets").fill(rows).run()
    assert [ran.value(f"{name}(styles)") for name in ("precision", "recall", "exact_match")] == [1, 1, 1]


def test_a_column_of_single_labels_is_refused_with_the_way_to_make_it_sets(recipe):
    made = recipe("Label sets")
    assert "dataset.sets" in made.fill([[2, "裙", "极简", '{"styles": "极简"}']]).first().err
    assert made.fill([[2, "裙", ["极简"], made.rows[1][3]]]).run().value("precision(styles)") == 0.5


def test_a_listed_word_fails_a_rule_named_in_chinese(recipe):
    ran = recipe("Word lists").run()
    assert (ran.code, ran.value("rate(无违禁词)"), ran.json["errors"]) == (1, 0.5, {"BANNED_WORD": 1})
    assert ran.results[1]["hits"] == {"无违禁词": ["最低价"]}
    assert "最低价" in ran.file("report.md")


@pytest.mark.parametrize("answer", ['{"styles": ["ＮＯ.１"]}', json.dumps({"styles": ["最低价"]})])
def test_a_listed_word_is_found_in_any_width_and_behind_json_escapes(recipe, answer):
    assert recipe("Word lists").fill([[1, "裙", answer]]).run().value("rate(无违禁词)") == 0


def test_a_listed_english_word_is_found_only_whole(recipe):
    ran = recipe("Word lists").fill([[1, "a", {"a": "No.10"}], [2, "a", {"a": "the No.1"}]]).run()
    assert column(ran, "status") == ["passed", "failed"]


def test_the_weather_cases_pass_with_every_keyword(recipe, service):
    service.answers(as_json({"reply": "抱歉，無法比較台北和台中的天氣。"}))
    ran = recipe("Partial credit").run()
    assert (ran.code, ran.value("pass_rate()"), ran.value("mean(score)")) == (0, 1, 1)
    assert [set(request["body"]) for request in service.received] == [{"id", "input"}] * 3


def test_half_the_keywords_pass_and_none_fail(recipe, service):
    service.answers(as_json({"reply": "台北今天天氣多雲。"}))
    ran = recipe("Partial credit").run()
    assert (column(ran, "score"), column(ran, "errors")) == ([1, 0.75, 0.5], [[], [], ["LOW_SCORE"]])
    assert (ran.code, ran.value("mean(keywords)"), ran.value("rate(in_time)")) == (1, 0.5, 1)


def test_each_case_has_its_own_latency_limit_and_a_blank_cell_lifts_a_rule(recipe, service):
    service.answers(as_json({"reply": "台北 101"}))
    cells = [("台北", 0), ("台北", ""), ("", 60), (101, 60), ("台北、台中", "")]
    ran = recipe("Partial credit").fill([[n, "?", *pair, ""] for n, pair in enumerate(cells, 1)]).run()
    assert column(ran, "score") == [0.5, 1, 1, 1, 0.5]
    assert [ran.metric(measure)["n"] for measure in ("mean(keywords)", "rate(in_time)")] == [4, 3]


@pytest.mark.parametrize(("cell", "scores"), [(">= 0.8", [1, 0.5, 0.5]), ("", [1, 1, 1])])
def test_a_number_is_bounded_or_only_measured(recipe, service, cell, scores):
    service.answers(as_json({"reply": "台北今天天氣多雲。"}))
    ran = recipe("Partial credit").edit("evaluator.md", "| score |", f"| {cell} |").run()
    assert (column(ran, "score"), ran.value("mean(keywords)")) == (scores, 0.5)


def test_an_existing_sheet_keeps_its_answers_from_the_agent(recipe, service):
    service.answers('{"category": "travel"}')
    made = recipe("An existing sheet")
    checked, ran = made.first(), made.run()
    assert (checked.code, "#camping" in checked.out, "travel" in checked.out) == (0, True, False)
    assert [set(request["body"]) for request in service.received] == [{"Title", "tags"}] * 3
    accuracy = ran.json["metrics"][-1]
    assert (accuracy["value"], accuracy["n"], column(ran, "id")) == (0.5, 2, ["2", "3", "4"])


def test_recorded_answers_leave_failed_calls_out(recipe):
    made = recipe("Recorded answers")
    ran = made.run()
    assert (ran.code, ran.value("precision(should_filter)"), ran.value("recall(should_filter)")) == (
        1,
        0.5,
        1,
    )
    assert "4 rows, 3 answered" in ran.file("report.md")
    assert 'status is "timeout"' in ran.results[3]["why"][0]
    assert made.edit("plan.md", "max_unmeasured: 25%\n", "").run().code == 3


def test_fifty_rows_with_four_failed_calls_are_measured_over_46(recipe):
    made = recipe("Recorded answers")
    case, _, answer = made.rows[0]
    failed = [made.rows[3], [case, "error", answer], [case, "", answer], [case, "success", " "]]
    ran = made.fill([made.rows[0]] * 23 + failed + [made.rows[2]] * 23).run()
    assert "50 rows, 46 answered" in ran.file("report.md")
    assert "50 rows, 46 answered" in made.first().out
    assert [(m["value"], m["n"]) for m in ran.json["metrics"]] == [(1, 46), (1, 46), (0.5, 46), (1, 23)]
    assert (ran.json["rows"]["agent_error"], ran.json["usage"]["agent"]["calls"]) == (4, 0)


def test_a_status_column_may_have_a_space_in_its_name(recipe):
    made = recipe("Recorded answers").edit("plan.md", "metadata.status", 'metadata["call status"]')
    made.edit("plan.md", "{column: response, ok: ", "\n    column: response\n    ok: ").edit(
        "plan.md", "}", ""
    )
    made.header[1] = "call status"
    assert made.fill(made.rows).run().json["rows"]["agent_error"] == 1


def test_recorded_verdicts_are_read_repaired_or_salvaged_but_never_guessed(recipe):
    ran = recipe("Recorded verdicts").run()
    assert column(ran, "reading") == ["strict", "repaired", "salvaged", None]
    assert column(ran, "status") == ["passed", "passed", "failed", "evaluator_error"]
    assert (ran.code, [metric["value"] for metric in ran.json["metrics"]]) == (1, [1, 1, 0.5, 4])


@pytest.mark.parametrize(
    ("verdict", "status"),
    [
        ("json_ok: true\nfields_ok: true\nfilter: true\nquality: 4", "passed"),
        ('{"json_ok": false, "fields_ok": false, "filter": null, "quality": null}', "failed"),
        ('{"json_ok": true, "fields_ok": true, "filter": true, "quality": 4', "evaluator_error"),
        ('{"json_ok": true, "fields_ok": true, "filter": true}', "evaluator_error"),
        ('{"json_ok": "maybe", "fields_ok": true, "filter": true, "quality": 4}', "evaluator_error"),
        ("The agent did well, and I would filter this too.", "evaluator_error"),
        ("", "agent_error"),
    ],
)
def test_a_recorded_verdict_counts_only_with_every_scored_field(recipe, verdict, status):
    assert column(recipe("Recorded verdicts").fill([[1, True, verdict]]).run(), "status") == [status]


def events(*deltas):
    return "".join(f"data: {as_json({'delta': delta})}\n\n" for delta in deltas).encode()


def test_a_stream_split_inside_a_character_scores_like_a_whole_reply(recipe, service):
    made = recipe("A streaming service")
    service.streams(*(bytes([byte]) for byte in events('{"styl', 'e": "复', '古"}')), "data: [DONE]\n\n")
    streamed = made.run()
    service.answers(as_json({"delta": '{"style": "复古"}'}))
    whole = made.edit("plan.md", '    stream: {join: concat, done: "[DONE]"}\n', "").run()
    assert streamed.value("accuracy(style)") == 0.5
    assert streamed.json["metrics"] == whole.json["metrics"]
    assert column(streamed, "text") == column(whole, "text")
    bodies = [request["body"] for request in service.received]
    assert sorted(body["sizes"] for body in bodies) == [[36, 38], [36, 38], [40], [40]]
    assert len({body["session"] for body in bodies}) == 4
    assert service.received[0]["headers"]["Authorization"] == "Bearer dummy-token-0123"


@pytest.mark.parametrize(
    ("ending", "is_cut"),
    [("", True), ("", False), ('data: {"error": {"message": "busy"}}\n\ndata: [DONE]\n\n', False)],
)
def test_a_stream_cut_short_or_with_an_error_is_no_answer(recipe, service, ending, is_cut):
    service.streams(events('{"style": "复古"}') + ending.encode(), is_cut=is_cut)
    ran = recipe("A streaming service").run()
    assert (ran.code, column(ran, "status"), ran.value("accuracy(style)")) == (3, ["agent_error"] * 2, None)


def test_coze_gives_its_answer_once_and_a_failed_chat_none(recipe, service):
    made = recipe("A Coze bot")
    service.streams(*coze('{"styl', 'e": "复古"}'))
    assert column(made.run(), "text") == ['{"style": "复古"}'] * 2
    assert service.received[0]["body"]["bot_id"] == "7400000000000000000"
    service.streams(
        *coze("{}", end=("conversation.chat.failed", {"last_error": {"code": 4011, "msg": "No."}}))
    )
    assert column(made.run(), "status") == ["agent_error"] * 2


def test_dify_gives_the_replaced_answer_and_a_failed_workflow_none(recipe, service):
    made = recipe("A Dify app")
    service.streams(*dify("{", {"event": "message_replace", "answer": '{"style": '}, '"复古"}'))
    assert column(made.run(), "text") == ['{"style": "复古"}'] * 2
    for failure in DIFY_FAILURES:
        service.streams(*dify("{}", failure))
        assert column(made.run(), "status") == ["agent_error"] * 2


def schema_of(exported):
    return json.loads(exported.out.rpartition("```json")[2].partition("```")[0])


def test_what_the_exported_prompt_asks_for_is_read_back(recipe, service):
    made = recipe("Export and read back")
    exported, ran = made.first(), made.run()
    assert "You evaluate `moderator`" in exported.out
    assert "`len(output.reason) <= 40`" in exported.out
    for *_, verdict in made.rows:
        jsonschema_rs.validate(schema_of(exported), json.loads(verdict))
        assert set(json.loads(verdict)) == set(schema_of(exported)["required"])
    assert [metric["value"] for metric in ran.json["metrics"]] == [1, 1, 0.5, 2.5, 0.5]
    assert (column(ran, "errors"), service.received) == ([[], ["WRONG_CHOICE", "TOO_LONG"]], [])


def test_a_check_that_the_platform_did_not_report_is_no_pass(recipe):
    made = recipe("Export and read back")
    whole = made.rows[0][2]
    verdicts = [
        whole.replace('"short_reason": true, ', ""),
        whole.replace('"short_reason": true', '"short_reason": "unsure"'),
        whole.replace('"short_reason": true', '"short_reason": false').partition("Clear")[0],
        whole.replace('"short_reason": true', '"short_reason": "false"'),
        whole.replace('"short_reason": true', '"short_reason": null'),
    ]
    ran = made.fill([[n, True, verdict] for n, verdict in enumerate(verdicts, 1)]).run()
    assert column(ran, "status") == ["evaluator_error", "evaluator_error", "failed", "failed", "passed"]
    rate = ran.metric("rate(short_reason)")
    assert (rate["value"], rate["n"], rate["missing"]) == (0, 2, 2)


def test_a_prompt_with_an_output_schema_is_read_back_without_it(recipe):
    made = recipe("Export and read back")
    schema = '## Output schema\n```json\n{"facts": 3}\n```\n## Rubric'
    assert "facts" in schema_of(made.edit("evaluator.md", "## Rubric", schema).first())["required"]
    made.edit("evaluator.md", schema, "## Rubric").edit("back.md", "judge(clarity)", "mean(verdict.facts)")
    ran = made.fill([[1, True, json.loads(made.rows[0][2]) | {"facts": 2}]]).run()
    assert ran.value("mean(verdict.facts)") == 2


def test_with_the_raw_answers_code_does_the_counting(recipe):
    made = recipe("Export and read back").edit("back.md", "evaluator:", "agent: {recorded: raw}\nevaluator:")
    made.header.append("raw")
    ran = made.fill([[*made.rows[0], {"should_filter": True, "reason": "x" * 41}]]).run()
    assert column(ran, "errors") == [["TOO_LONG"]]


def test_an_export_holds_the_word_lists_and_says_where_the_labels_are(recipe, space):
    recipe("Word lists")
    assert "全网第一" in space.harness("export", "plan.md").out
    recipe("Partial credit")
    exported = space.harness("export", "plan.md", "--set", "dataset.input=tags")
    assert "`ground_truth.expected_contains` is the row's `expected_contains`" in exported.out
    assert "`tags`" not in exported.out
    assert {"keywords", "in_time"} & set(schema_of(exported)["required"]) == {"keywords"}
