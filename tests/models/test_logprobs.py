import math

import pytest

from harness.core.calls import Reply
from tests.models.calling import KEY, SCHEMA, asking, at, call, call_each
from tests.support.model_server import Say, error

SCORE = Say('{"clarity": 4}', logprobs=['{"clarity": ', {"4": 0.3, "5": 0.6, "3": 0.1}, "}"])
with_logprobs = pytest.mark.parametrize("provider", ["openai", "compatible"])


@with_logprobs
def test_a_reply_has_its_tokens_and_their_likeliest_alternatives(serve, provider, stream):
    reply = call(at(serve(SCORE), provider, stream=stream), asking(top_logprobs=2))
    assert "".join(token.text for token in reply.logprobs) == reply.text
    chances = {text: math.exp(logprob) for text, logprob in reply.logprobs[1].top}
    assert chances == pytest.approx({"5": 0.6, "4": 0.3}, abs=1e-3)
    assert Reply.model_validate_json(reply.model_dump_json()) == reply
    assert "top_logprobs" not in str(reply.raw)


def test_messages_are_not_asked_for_any(serve):
    server = serve(SCORE)
    assert call(at(server, "anthropic"), asking(top_logprobs=5)).logprobs == ()
    assert "logprobs" not in str(server.requests[0].body)


@with_logprobs
@pytest.mark.parametrize("refusal", [error(403, "You may not request logprobs."), error(400, "Invalid.")])
def test_a_server_that_refuses_them_is_asked_without_from_then_on(serve, provider, refusal):
    server = serve(lambda seen: refusal if "top_logprobs" in seen.body else SCORE)
    replies = call_each(at(server, provider, retries=0), [asking(schema=SCHEMA, top_logprobs=5)] * 2)
    assert [(r.text, r.logprobs, r.adaptations) for r in replies] == [(SCORE.text, (), ())] * 2
    assert ["top_logprobs" in seen.body for seen in server.requests[-3:]] == [True, False, False]


@with_logprobs
def test_a_row_that_is_refused_for_its_own_sake_does_not_cost_the_others_theirs(serve, provider):
    server = serve(lambda seen: error(400, "Invalid.") if seen.user == "bad" else SCORE)
    bad, good = call_each(at(server, provider), [asking(text, top_logprobs=5) for text in ("bad", "good")])
    assert (bad.code, len(good.logprobs)) == ("REFUSED_REQUEST", 3)


def test_what_params_include_is_still_included(serve):
    server = serve(SCORE)
    call(at(server, "openai", params={"include": ["other"]}), asking(top_logprobs=5))
    assert server.requests[0].body["include"] == ["other", "message.output_text.logprobs"]


@with_logprobs
def test_tokens_do_not_spell_out_a_key(serve, provider):
    reply = call(at(serve(Say(KEY, logprobs=[KEY[:6], KEY[6:]])), provider), asking(top_logprobs=5))
    assert KEY[6:] not in reply.model_dump_json()


def test_a_stored_reply_without_them_does_not_answer_a_request_for_them():
    assert asking(top_logprobs=5).fingerprint() != asking().fingerprint()
