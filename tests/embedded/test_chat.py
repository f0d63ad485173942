import json

import httpx2
import openai
import pytest

from harness.models.embedded.server import serve

TOOLS = [
    {"type": "function", "function": {"name": "agent", "parameters": {"type": "object", "properties": {}}}}
]
SCHEMA = {
    "type": "object",
    "properties": {"clarity": {"enum": [1, 2, 3, 4, 5]}},
    "required": ["clarity"],
    "additionalProperties": False,
}
ROW = [
    {"role": "system", "content": "You evaluate an agent. Score the clarity of its answer from 1 to 5."},
    {
        "role": "user",
        "content": '{"question": "What is the capital of France?"}\nCall the tool `agent` first.',
    },
]
CALL = {"id": "a", "type": "function", "function": {"name": "agent", "arguments": "{}"}}
ANSWERED = [
    *ROW,
    {"role": "assistant", "content": None, "tool_calls": [CALL]},
    {"role": "tool", "tool_call_id": "a", "content": "Paris."},
]
QUESTION = [{"role": "user", "content": "What is the capital of France?"}]


@pytest.fixture(scope="module")
def server(small_gguf):
    with serve(small_gguf) as running:
        yield running


def chat(server, messages, **options):
    with openai.OpenAI(base_url=server.base_url, api_key=server.api_key, max_retries=0) as client:
        options = {"temperature": 0, "max_tokens": 30, **options}
        return client.chat.completions.create(model="local", messages=messages, **options)


def post(server, path, **body):
    headers = {"Authorization": f"Bearer {server.api_key}"}
    return httpx2.post(server.base_url.removesuffix("/v1") + path, json=body, headers=headers).json()


def test_the_converted_model_answers_sensibly_and_stops(server):
    choice = chat(server, QUESTION).choices[0]
    assert (choice.message.content, choice.finish_reason) == ("The capital of France is Paris.", "stop")


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("Hello, world! It's fine.", [19556, 28, 905, 17, 657, 506, 4979, 30]),
        ("In 2026, $3.14", [788, 216, 34, 32, 34, 38, 28, 1885, 35, 30, 33, 36]),
        ("北京是首都。", [30158, 241, 16736, 122, 27830, 180, 116, 240, 180, 38466, 19076]),
    ],
)
def test_text_gets_the_ids_that_the_hubs_tokenizer_gives(server, text, tokens):
    assert post(server, "/tokenize", content=text, add_special=True)["tokens"] == tokens


def test_a_call_of_a_tool_without_parameters_is_parsed(server):
    # The small model seldom calls a tool of its own accord, so its first token is chosen for it.
    opening = post(server, "/tokenize", content="<")["tokens"][0]
    reply = chat(server, ROW, tools=TOOLS, tool_choice="required", logit_bias={opening: 10})
    call = reply.choices[0].message.tool_calls[0].function
    assert (call.name, json.loads(call.arguments)) == ("agent", {})


def test_the_verdict_turn_continues_the_prompt_of_the_tool_turn(server):
    first = post(server, "/apply-template", messages=ROW, tools=TOOLS)["prompt"]
    later = post(server, "/apply-template", messages=ANSWERED, tools=TOOLS, tool_choice="none")["prompt"]
    assert "<tools>" in first
    assert later.startswith(first + '<tool_call>[{"name": "agent", "arguments": {}}]</tool_call>')
    assert "<tool_response>\nParis.\n</tool_response>" in later


def test_a_verdict_fits_its_schema_and_reuses_the_prompt_from_before_the_agents_turn(server):
    first = chat(server, ROW, tools=TOOLS, max_tokens=1)
    chat(server, QUESTION, max_tokens=1)
    form = {"type": "json_schema", "json_schema": {"name": "verdict", "schema": SCHEMA}}
    verdict = chat(server, ANSWERED, tools=TOOLS, tool_choice="none", response_format=form)
    assert json.loads(verdict.choices[0].message.content)["clarity"] in range(1, 6)
    assert verdict.usage.prompt_tokens_details.cached_tokens >= first.usage.prompt_tokens


def test_an_overlong_prompt_is_an_error_and_is_not_cut(server):
    with pytest.raises(openai.BadRequestError) as caught:
        chat(server, [{"role": "user", "content": "word " * 9000}])
    assert (caught.value.type, caught.value.body["n_ctx"]) == ("exceed_context_size_error", 8192)


def test_the_server_is_on_loopback_needs_its_key_and_has_no_web_page(server):
    assert server.base_url.startswith("http://127.0.0.1:")
    assert httpx2.post(f"{server.base_url}/chat/completions", json={"messages": QUESTION}).status_code == 401
    assert httpx2.get(server.base_url.removesuffix("v1")).status_code != 200
