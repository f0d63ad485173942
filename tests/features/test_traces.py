"""`harness dataset import`, on what real instrumentations wrote (traces/record.py) and on made-up spans."""

import gzip
import json
import random
from base64 import b64encode
from pathlib import Path

import openpyxl
import pytest

from harness import api
from tests.checks.test_unmeasured import rules

RECORDED = Path(__file__).with_name("traces")
CALLS = [
    {"name": "weather", "arguments": {"city": "北京"}, "result": "晴"},
    {"name": "weather", "arguments": {"city": "Oslo"}, "result": "snow"},
]


def documents(name):
    return [
        json.loads(line) for line in (RECORDED / f"{name}.jsonl").read_text(encoding="utf-8").splitlines()
    ]


def imported(*files, **options):
    Path("cases.jsonl").unlink(missing_ok=True)
    found = api.import_traces(*files, out="cases.jsonl", **options)
    return found, [json.loads(line) for line in Path("cases.jsonl").read_text(encoding="utf-8").splitlines()]


def span(name, parent="", start=0, end=9, trace="1", events=(), **attributes):
    def listed(members):
        texts = {
            key: value if isinstance(value, str) else json.dumps(value) for key, value in members.items()
        }
        return [{"key": key, "value": {"stringValue": text}} for key, text in texts.items()]

    times = {"startTimeUnixNano": str((start + 1) * 10**9), "endTimeUnixNano": (end + 1) * 10**9}
    events = [{"name": event, "attributes": listed(members)} for event, members in events]
    ids = {"traceId": trace.zfill(32), "spanId": name, "parentSpanId": parent, "name": name}
    return {**ids, **times, "attributes": listed(attributes), "events": events}


def chat(name, asked="Hi", said="Hello", *calls, **keys):
    parts = [{"type": "text", "content": said}, *({"type": "tool_call", **call} for call in calls)]
    attributes = {
        "gen_ai.operation.name": "chat",
        "gen_ai.input.messages": [{"role": "user", "parts": [{"type": "text", "content": asked}]}],
        "gen_ai.output.messages": [
            {"role": "assistant", "parts": [{"type": "reasoning", "content": "Hm"}, *parts]}
        ],
        "gen_ai.usage.input_tokens": 5,
    }
    return span(name, **attributes | keys)


def exported(*spans, name="spans.json"):
    Path(name).write_text(json.dumps({"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]}))
    return name


@pytest.mark.parametrize("name", ["genai", "genai-events", "genai-1.36", "openinference"])
def test_what_each_instrumentation_wrote_is_imported_whole(space, name):
    found, (*with_tools, dialogue) = imported(RECORDED / f"{name}.jsonl")
    assert found.skipped == {"failed": 1, "no_model_call": 1} and not found.warnings
    assert len(with_tools) == (1 if name == "genai-1.36" else 2)
    for case in with_tools:
        answer = case["answer"]
        assert case["input"] == "北京和 Oslo 天气如何？" and case["sample_id"] in str(documents(name))
        assert (answer["answer"], answer["calls"], answer["steps"]) == ("北京晴，Oslo snow.", CALLS, 2)
        cached = {} if name == "genai-1.36" else {"cached_tokens": 40}
        assert (
            answer["usage"] == {"input_tokens": 200, "output_tokens": 40, **cached} and answer["latency"] > 0
        )
    assert (dialogue["input"], dialogue["answer"]["answer"]) == ("And of France?", "Paris.")
    assert [each["content"] for each in dialogue["history"]] == ["Capital of Italy?", "Rome."]


def test_the_workbook_is_scored_with_no_call_to_an_agent(space):
    ran = space.harness("dataset", "import", RECORDED / "openinference.jsonl", "--out", "cases.xlsx")
    assert "Wrote 3 cases to cases.xlsx, from 5 traces.\n  1 skipped: it ended in an error" in ran.out
    header = next(openpyxl.load_workbook("cases.xlsx").active.values)
    assert {"sample_id", "input", "answer"} <= set(header)
    keys = {"agent": {"recorded": "answer", "trace": True}, "output": {"format": "text"}}
    prompt = rules("tools == ['weather', 'weather'] and 'Oslo' in input.input")
    ran = space.run(plan=space.plan("rate(r0)", "mean(latency)", prompt=prompt, **keys))
    assert ran.value("rate(r0)") == pytest.approx(2 / 3) and ran.value("mean(latency)") > 0


def as_protobuf_has_it(value):
    if isinstance(value, dict):
        ids = {k: b64encode(bytes.fromhex(v)).decode() for k, v in value.items() if k.endswith("Id")}
        code = {"code": "STATUS_CODE_ERROR"} if value.get("code") == 2 else {}
        return {key: as_protobuf_has_it(inner) for key, inner in value.items()} | ids | code
    return list(map(as_protobuf_has_it, value)) if isinstance(value, list) else value


@pytest.mark.parametrize(
    "form", ["one document", "a list", "utf-16", "gzip", "protobuf", "twice", "two files"]
)
def test_the_form_of_the_file_does_not_count(space, form):
    lines = documents("genai-1.36")
    text, path = "".join(f"{json.dumps(line)}\r\n" for line in lines), Path("traces.json")
    files = [path]
    if form == "one document":
        whole = {
            key: [r for line in lines for r in line.get(key, ())] for key in ("resourceLogs", "resourceSpans")
        }
        path.write_text(json.dumps(whole, indent=1), encoding="utf-8-sig")
    elif form == "a list":
        path.write_text(json.dumps(lines, indent=1))
    elif form == "gzip":
        (files := [Path("traces.gz")])[0].write_bytes(gzip.compress(text.encode()))
    elif form == "two files":
        files = [Path("logs.json"), path]
        for file, key in zip(files, ("resourceLogs", "resourceSpans"), strict=True):
            file.write_text("\n".join(json.dumps(line) for line in lines if key in line))
    else:
        text = "\n".join(map(json.dumps, as_protobuf_has_it(lines))) if form == "protobuf" else text
        path.write_text(text * (2 if form == "twice" else 1), encoding=form if form == "utf-16" else "utf-8")
    assert imported(*files) == imported(RECORDED / "genai-1.36.jsonl")


def test_a_broken_line_is_counted_and_spoils_no_other(space):
    first, second = (Path(exported(chat("a", trace=trace))).read_text() for trace in "12")
    Path("traces.json").write_text(f"{first}\nrestarted\n{first[:90]}\n{second}\n{second[:-30]}")
    found, cases = imported("traces.json")
    assert len(cases) == 2 and "(3 in all)" in found.warnings[0].message


def test_an_agents_own_span_has_the_question_and_each_call_counts_once(space):
    kind = "openinference.span.kind"
    spans = [
        span("root", **{kind: "AGENT", "input.value": "Why?", "output.value": "Because."}),
        span(
            "find", "root", 1, 2, **{kind: "RETRIEVER", "retrieval.documents.0.document.content": "A fact."}
        ),
        chat(
            "outer", "A fact. Why?", "", {"name": "t", "arguments": {"n": 1}}, parent="root", start=2, end=4
        ),
        chat(
            "inner", "A fact. Why?", "", {"name": "t", "arguments": {"n": 1}}, parent="outer", start=3, end=4
        ),
        span("t", "root", 5, 6, **{kind: "TOOL", "input.value": {"n": 1}, "output.value": {"ok": True}}),
        span("x", "root", 6, 7, **{"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "log"}),
        chat("last", "A fact. Why?", "because", parent="root", start=7, end=8),
        chat("other", trace="2"),
    ]
    random.Random(0).shuffle(spans)
    case = next(case for case in imported(exported(*spans))[1] if case["sample_id"].endswith("1"))
    assert (case["input"], case["context"]) == ("Why?", ["A fact."])
    assert case["answer"] == {
        "answer": "Because.",
        "calls": [
            {"name": "t", "arguments": {"n": 1}, "result": {"ok": True}},
            {"name": "log", "arguments": None, "result": None},
        ],
        "steps": 2,
        "usage": {"input_tokens": 10},
        "latency": 9,
    }


@pytest.mark.parametrize(
    "keys",
    [
        {
            "gen_ai.prompt.0.role": "user",
            "gen_ai.prompt.0.content": "Hi",
            "gen_ai.completion.0.content": "Yo",
        },
        {
            "events": [
                ("gen_ai.content.prompt", {"gen_ai.prompt": [{"role": "user", "content": "Hi"}]}),
                ("gen_ai.content.completion", {"gen_ai.completion": [{"content": "Yo"}]}),
            ]
        },
        {
            "events": [
                ("gen_ai.user.message", {"content": "Hi"}),
                ("gen_ai.choice", {"message": {"content": "Yo"}}),
            ]
        },
    ],
)
def test_older_names_are_read(space, keys):
    usage = {"gen_ai.request.model": "m", "gen_ai.usage.prompt_tokens": 7}
    (case,) = imported(exported(span("a", **keys, **usage)))[1]
    assert (case["input"], case["answer"]["answer"], case["answer"]["usage"]) == (
        "Hi",
        "Yo",
        {"input_tokens": 7},
    )


def test_what_is_skipped_is_counted_by_cause(space):
    silent = span("a", trace="2", **{"gen_ai.operation.name": "chat"})
    spans = [
        chat("a"),
        silent,
        chat("a", said="长" * 40_000, trace="3"),
        chat("a", trace="4") | {"attributes": 5},
    ]
    found = api.import_traces(exported(*spans), out="cases.xlsx")
    assert (found.cases, found.skipped) == (1, {"no_content": 1, "too_long": 1, "malformed": 1})
    assert imported("spans.json")[0].cases == 2
    ran = space.harness("dataset", "import", exported(silent), "--out", "none.xlsx")
    assert ran.code == 2 and "CAPTURE_MESSAGE_CONTENT" in ran.err
    assert sorted(path.name for path in Path().iterdir()) == ["cases.jsonl", "cases.xlsx", "spans.json"]


def test_a_sample_is_spread_over_the_file_and_a_larger_one_holds_it(space):
    exported(*(chat("a", trace=str(n)) for n in range(60)))
    (found, few), (_, more) = (imported("spans.json", sample=n) for n in (10, 30))
    assert (found.cases, found.not_sampled) == (10, 50) and all(case in more for case in few)
    assert int(few[0]["sample_id"]) < 30 < int(few[-1]["sample_id"])
