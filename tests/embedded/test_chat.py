import json
import math
from contextlib import ExitStack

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
FORM = {"type": "json_schema", "json_schema": {"name": "verdict", "schema": SCHEMA}}
OPENING = 44  # "<", with which a tool call begins
QUESTION = [{"role": "user", "content": "What is the capital of France?"}]


@pytest.fixture(scope="module")
def server(use_small, engine):
    with ExitStack() as stack:
        with pytest.MonkeyPatch.context() as patch:
            use_small(patch, engine)
            running = stack.enter_context(serve("SmolLM2-135M-Instruct"))
        yield running


def chat(server, messages, **options):
    with openai.OpenAI(base_url=server.base_url, api_key=server.api_key, max_retries=0) as client:
        options = {"temperature": 0, "max_tokens": 30, **options}
        return client.chat.completions.create(model="local", messages=messages, **options)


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
def test_llama_cpp_gives_text_the_ids_that_the_hubs_tokenizer_gives(small_gguf, text, tokens):
    with serve(small_gguf) as server:
        address, key = server.base_url.removesuffix("/v1"), {"Authorization": f"Bearer {server.api_key}"}
        reply = httpx2.post(f"{address}/tokenize", json={"content": text, "add_special": True}, headers=key)
    assert reply.json()["tokens"] == tokens


def test_a_call_of_a_tool_without_parameters_is_parsed(server):
    # The small model seldom calls a tool of its own accord, so its first token is chosen for it.
    reply = chat(server, ROW, tools=TOOLS, tool_choice="required", logit_bias={OPENING: 10})
    call = reply.choices[0].message.tool_calls[0].function
    assert (call.name, json.loads(call.arguments)) == ("agent", {})


def test_a_verdict_fits_its_schema_and_reuses_the_prompt_from_before_the_agents_turn(server):
    first = chat(server, ROW, tools=TOOLS, max_tokens=1)
    chat(server, QUESTION, max_tokens=1)
    verdict = chat(server, ANSWERED, tools=TOOLS, tool_choice="none", response_format=FORM)
    assert json.loads(verdict.choices[0].message.content)["clarity"] in range(1, 6)
    assert verdict.usage.prompt_tokens_details.cached_tokens >= first.usage.prompt_tokens


def test_an_overlong_prompt_is_an_error_and_is_not_cut(server):
    with pytest.raises(openai.BadRequestError) as caught:
        chat(server, [{"role": "user", "content": "word " * 9000}])
    assert "exceeds the available context size (8192 tokens)" in caught.value.message


def test_the_server_is_on_loopback_needs_its_key_and_has_no_web_page(server):
    assert server.base_url.startswith("http://127.0.0.1:")
    assert httpx2.post(f"{server.base_url}/chat/completions", json={"messages": QUESTION}).status_code == 401
    assert httpx2.get(server.base_url.removesuffix("v1")).status_code != 200


def test_requests_that_differ_in_their_last_line_read_only_that_line_and_get_the_same_answer(server):
    def ask(country):
        return chat(
            server, [ROW[0], {"role": "user", "content": f"Name the capital of {country}"}], max_tokens=8
        )

    first, other = ask("Spain"), ask("Italy")
    chat(server, QUESTION, max_tokens=1)
    again = ask("Spain")
    for usage in (other.usage, again.usage):
        assert usage.prompt_tokens - usage.prompt_tokens_details.cached_tokens < 10
    assert again.choices[0].message.content == first.choices[0].message.content


def test_the_probabilities_are_near_those_of_the_unconverted_model(server):
    reply = chat(server, QUESTION, max_tokens=1, logprobs=True, top_logprobs=5)
    top = {each.token: math.exp(each.logprob) for each in reply.choices[0].logprobs.content[0].top_logprobs}
    assert (top["The"], top["Paris"]) == pytest.approx((0.931, 0.016), abs=0.03)  # PyTorch, in float32


def test_the_tokens_of_a_verdict_spell_it_and_its_level_has_rivals(server):
    choice = chat(server, ROW, response_format=FORM, logprobs=True, top_logprobs=20).choices[0]
    tokens = choice.logprobs.content
    assert choice.message.content in "".join(each.token for each in tokens)
    [level] = [each for each in tokens if each.token.isdigit()]
    assert len({rival.token for rival in level.top_logprobs} & set("12345")) > 1


def test_a_reply_ends_at_its_stop_word_or_its_limit_and_says_which(server):
    stopped, cut = (
        chat(server, QUESTION, **end).choices[0] for end in ({"stop": "France is"}, {"max_tokens": 2})
    )
    assert (stopped.message.content, stopped.finish_reason) == ("The capital of ", "stop")
    assert (cut.message.content, cut.finish_reason) == ("The capital", "length")


def test_a_seed_repeats_a_sampled_reply_and_another_changes_it(server):
    story = [{"role": "user", "content": "Invent a name."}]
    replies = [chat(server, story, temperature=2, seed=seed, max_tokens=8) for seed in (2, 1, 1)]
    other, first, again = (reply.choices[0].message.content for reply in replies)
    assert other != first == again


def test_a_streamed_reply_comes_in_pieces(server):
    with openai.OpenAI(base_url=server.base_url, api_key=server.api_key) as client:
        chunks = client.chat.completions.create(model="local", messages=QUESTION, temperature=0, stream=True)
        pieces = [
            choice.delta.content for chunk in chunks for choice in chunk.choices if choice.delta.content
        ]
    assert pieces == ["The", " capital", " of", " France", " is", " Paris", "."]


def test_a_schema_with_chinese_keys_references_and_a_fixed_length_is_kept(server):
    facts = {"type": "array", "items": {"type": "boolean"}, "minItems": 3, "maxItems": 3}
    fields = {"语气": {"enum": ["正式", "随意"]}, "facts": {"$ref": "#/$defs/facts"}}
    schema = {"type": "object", "properties": fields, "required": list(fields), "$defs": {"facts": facts}}
    form = {"type": "json_schema", "json_schema": {"name": "verdict", "schema": schema}}
    verdict = json.loads(
        chat(server, QUESTION, response_format=form, max_tokens=200).choices[0].message.content
    )
    assert (verdict["语气"] in ("正式", "随意"), list(map(type, verdict["facts"]))) == (True, [bool] * 3)
