"""Chat Completions over the ONNX model: the template, sampling, constrained JSON and tool calls."""

import codecs
import json
import secrets
import selectors
import socket
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from socketserver import ThreadingTCPServer
from typing import Any, Literal

import jinja2
import numpy as np
from llguidance import LLMatcher, LLTokenizer
from pydantic import BaseModel, Field, NonNegativeInt, ValidationError

from harness.models.embedded import HOST, chat_template, template_for
from harness.models.embedded.checkpoint import damaged, read_json
from harness.models.embedded.onnx_model import Decoder, Floats

Json = dict[str, Any]
CALL, END_OF_CALL = "<tool_call>", "</tool_call>"
# One line, so that no token goes on indentation. A keyword that cannot be enforced is passed over.
JSON_STYLE = {"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": ", "lenient": True}


class Refused(Exception):
    """A request that cannot be answered as it stands."""


class Request(BaseModel, frozen=True, extra="allow"):
    """The defaults are llama.cpp's, so that a plan means the same on both engines."""

    model: str = ""
    messages: list[Json] = Field(min_length=1)
    tools: list[Json] = []
    tool_choice: Literal["auto", "none", "required"] | Json = "auto"
    parallel_tool_calls: bool = True
    response_format: Json = {}
    chat_template_kwargs: Json = {}
    max_tokens: int | None = None
    max_completion_tokens: int | None = None
    stop: str | list[str] | None = None
    temperature: float = 0.8
    top_k: int = 40
    top_p: float = 0.95
    min_p: float = 0.05
    seed: int | None = None
    repeat_penalty: float = Field(1, gt=0)
    repeat_last_n: NonNegativeInt = 64
    presence_penalty: float = 0
    frequency_penalty: float = 0
    logit_bias: dict[NonNegativeInt, float] = {}
    logprobs: bool = False
    top_logprobs: NonNegativeInt = 0
    stream: bool = False
    stream_options: Json | None = None

    @property
    def thinks(self) -> bool:
        return bool(self.chat_template_kwargs.get("enable_thinking"))

    @property
    def shape(self) -> Json | None:
        form = self.response_format
        if form.get("type", "text") == "text":
            return None
        return dict(form.get("json_schema", form).get("schema") or {"type": "object"})

    @property
    def functions(self) -> list[Json]:
        """Those that may be called now."""
        functions = [tool["function"] for tool in self.tools if self.tool_choice != "none"]
        if isinstance(self.tool_choice, dict):
            return [each for each in functions if each["name"] == self.tool_choice["function"]["name"]]
        return functions


class Model:
    def __init__(self, folder: Path) -> None:
        self.decoder = Decoder(folder)
        architecture = self.decoder.architecture
        self.format = template_for(architecture.model_type)
        try:
            end_of_turn = read_json(folder / "config.json")["end_of_turn"]
            self.tokenizer = LLTokenizer(str(folder / "tokenizer.json"), architecture.vocab_size, end_of_turn)
        except (KeyError, ValueError) as error:
            raise damaged(folder) from error
        environment = jinja2.Environment()
        environment.filters["tojson"] = partial(json.dumps, ensure_ascii=False)
        self._template = environment.from_string(chat_template(self.format))
        self.busy = threading.Lock()
        self.ignored: set[str] = set()

    def prompt(self, request: Request) -> list[int]:
        text = self._template.render(
            messages=[
                message | {"content": _text_of(message.get("content"))} for message in request.messages
            ],
            tools=request.tools,
            enable_thinking=request.thinks,
            add_generation_prompt=True,
        )
        tokens = self.tokenizer.tokenize_str(text)
        if len(tokens) >= self.decoder.context:
            raise Refused(
                f"request ({len(tokens)} tokens) exceeds the available context size "
                f"({self.decoder.context} tokens)"
            )
        return tokens

    def ends_turn(self, token: int) -> bool:
        """Any marker of a turn does, but not a tag such as <think>, which is special too."""
        return self.tokenizer.is_special_token(token) and self.tokenizer.decode_bytes([token])[:2] == b"<|"

    def matcher(self, grammar: str) -> LLMatcher:
        matcher = LLMatcher(self.tokenizer, grammar, log_level=0)
        if matcher.is_error():
            raise Refused(f"the JSON schema cannot be enforced: {matcher.get_error()}")
        return matcher


def _text_of(content: str | list[Json] | None) -> str:
    if not isinstance(content, list):
        return content or ""
    if any(part["type"] != "text" for part in content):
        raise Refused("this model reads only text")
    return "\n".join(part["text"] for part in content)


def _json_rule(schema: Json) -> str:
    closed = {"additionalProperties": False} if "properties" in schema else {}
    return "%json " + json.dumps(closed | schema | {"x-guidance": JSON_STYLE})


def _call_grammar(functions: list[Json], template: str) -> str:
    """What stands between the tags of a call, in the form that the template shows the model."""
    rules = ['start: "\\n" call "\\n"' if template == "smollm3" else 'start: "[" call "]"']
    openings = [f'{{"name": {json.dumps(function["name"])}, "arguments": ' for function in functions]
    rules.append(
        "call: " + " | ".join(f'{json.dumps(text)} arguments{n} "}}"' for n, text in enumerate(openings))
    )
    for n, function in enumerate(functions):
        rules.append(f"arguments{n}: {_json_rule(function.get('parameters') or {'type': 'object'})}")
    return "\n".join(rules)


class Reply:
    """Made before anything is sent, so that a bad request is refused whole. `write` then runs the model."""

    def __init__(self, model: Model, request: Request, check: Callable[[], None]) -> None:
        self._model, self._request, self._check = model, request, check
        self._tokens = model.prompt(request)
        self._prompt_length = len(self._tokens)
        most = request.max_completion_tokens or request.max_tokens or -1
        self._limit = min(model.decoder.context, self._prompt_length + most if most > 0 else sys.maxsize)
        self._shape = None if request.shape is None else model.matcher(f"start: {_json_rule(request.shape)}")
        functions = request.functions
        self._call = model.matcher(_call_grammar(functions, model.format)) if functions else None
        self._random = np.random.default_rng(None if request.seed in (None, -1) else request.seed % 2**32)
        self._logprobs: list[Json] = []
        self._cached = 0
        self._is_cut_off = False

    def write(self, send: Callable[[Json], None]) -> Json:
        """Sends the message a piece at a time, and gives the completion."""
        request = self._request
        self._cached = self._model.decoder.begin(self._tokens)
        message: Json = {"role": "assistant", "content": ""}

        def add(key: str, text: str) -> None:
            message[key] = message.get(key, "") + text
            send({key: text})

        if request.thinks and self._model.format == "smollm3":
            self._force("<think>\n")
            self._text(partial(add, "reasoning_content"), until=["</think>"])
            self._force("\n")
            self._logprobs.clear()
        stops = [request.stop] if isinstance(request.stop, str) else request.stop or []
        if self._shape or not self._call:
            self._text(partial(add, "content"), self._shape, stops)
        else:
            if request.tool_choice != "auto":
                self._force(CALL)
            is_calling = request.tool_choice != "auto" or (
                self._text(partial(add, "content"), until=[CALL, *stops]) == CALL
            )
            if is_calling and (calls := list(self._calls(self._call))):
                message["tool_calls"] = calls
                send({"tool_calls": [call | {"index": n} for n, call in enumerate(calls)]})
        return self._completion(message)

    def _completion(self, message: Json) -> Json:
        finish = "length" if self._is_cut_off else "tool_calls" if "tool_calls" in message else "stop"
        logprobs = {"content": self._logprobs} if self._request.logprobs else None
        return {
            "choices": [{"index": 0, "message": message, "finish_reason": finish, "logprobs": logprobs}],
            "usage": {
                "prompt_tokens": self._prompt_length,
                "completion_tokens": len(self._tokens) - self._prompt_length,
                "total_tokens": len(self._tokens),
                "prompt_tokens_details": {"cached_tokens": self._cached},
            },
        }

    def _calls(self, matcher: LLMatcher) -> Iterator[Json]:
        while True:
            pieces: list[str] = []
            self._text(pieces.append, matcher.deep_copy())
            if self._is_cut_off:
                return
            call = json.loads("".join(pieces).strip("[]\n"))
            function = {"name": call["name"], "arguments": json.dumps(call["arguments"], ensure_ascii=False)}
            yield {"id": f"call_{secrets.token_hex(8)}", "type": "function", "function": function}
            if not self._request.parallel_tool_calls or self._model.format != "smollm3":
                return
            self._force(END_OF_CALL)
            if self._text(pieces.append, until=[CALL]) != CALL:
                self._is_cut_off = False  # the calls are whole, and words after them are dropped
                return

    def _force(self, text: str) -> None:
        self._tokens += self._model.tokenizer.tokenize_str(text)[: self._limit - len(self._tokens)]

    def _text(
        self, add: Callable[[str], None], matcher: LLMatcher | None = None, until: list[str] | None = None
    ) -> str | None:
        """Writes to the end of the turn or of the grammar, or to one of `until`, which it then gives."""
        marks = [mark for mark in until or () if mark]
        decoder, held = codecs.getincrementaldecoder("utf-8")("replace"), ""
        for token in self._generate(matcher):
            held += decoder.decode(self._model.tokenizer.decode_bytes([token]))
            if found := min((mark for mark in marks if mark in held), key=held.index, default=None):
                add(held.partition(found)[0])
                return found
            if held and not any(held.endswith(mark[:n]) for mark in marks for n in range(1, len(mark))):
                add(held)
                held = ""
        add(held)
        return None

    def _generate(self, matcher: LLMatcher | None) -> Iterator[int]:
        while not (matcher and matcher.is_stopped()):
            # Tokens that the grammar leaves no choice about, such as keys, are read with the next one.
            forced = matcher.compute_ff_tokens() if matcher else []
            for place in range(len(forced) or 1):
                if len(self._tokens) >= self._limit:
                    self._is_cut_off = True
                    return
                token = forced[place] if forced else self._choose(matcher)
                self._tokens.append(token)
                if self._model.ends_turn(token):
                    return
                if forced and self._request.logprobs:
                    self._note(token, 0, [(token, 0)])
                if matcher:
                    matcher.consume_token(token)
                yield token
        if matcher and matcher.is_error():
            raise Refused(f"the JSON schema cannot be enforced: {matcher.get_error()}")

    def _choose(self, matcher: LLMatcher | None) -> int:
        request, logits = self._request, self._model.decoder.logits(self._tokens, self._check)
        if matcher:
            logits[np.frombuffer(matcher.compute_logit_bias(), np.uint8)[: len(logits)] == 0] = -np.inf
        token = _sample(_adjusted(logits, request, self._tokens), request, self._random)
        if request.logprobs:
            logits -= logits.max()
            logits -= np.log(np.exp(logits).sum())
            top = [(int(n), float(logits[n])) for n in _best(logits, request.top_logprobs)]
            self._note(token, float(logits[token]), top)
        return token

    def _note(self, token: int, logprob: float, top: list[tuple[int, float]]) -> None:
        def entry(token: int, logprob: float) -> Json:
            content = self._model.tokenizer.decode_bytes([token])
            return {"token": content.decode(errors="replace"), "bytes": list(content), "logprob": logprob}

        self._logprobs.append(entry(token, logprob) | {"top_logprobs": [entry(*each) for each in top]})


def _best(logits: Floats, count: int) -> Any:
    """The likeliest tokens that are allowed, best first."""
    count = min(count, len(logits))
    best = np.argpartition(-logits, count - 1)[:count]
    best = best[np.argsort(-logits[best])]
    return best[np.isfinite(logits[best])]


def _adjusted(logits: Floats, request: Request, tokens: list[int]) -> Floats:
    logits = logits.copy()
    for token, bias in request.logit_bias.items():
        logits[token : token + 1] += bias
    recent, counts = np.unique(np.array(tokens[::-1][: request.repeat_last_n], int), return_counts=True)
    logits[recent] *= np.where(logits[recent] > 0, 1 / request.repeat_penalty, request.repeat_penalty)
    logits[recent] -= counts * request.frequency_penalty + request.presence_penalty
    return logits


def _sample(logits: Floats, request: Request, random: np.random.Generator) -> int:
    if request.temperature <= 0:
        return int(logits.argmax())
    best = _best(logits, request.top_k if request.top_k > 0 else len(logits))
    odds = np.exp(logits[best].astype(float) - logits[best[0]])
    is_kept = (odds.cumsum() - odds < request.top_p * odds.sum()) & (odds >= request.min_p)
    is_kept[0] = True
    weights = odds[is_kept] ** (1 / request.temperature)
    return int(random.choice(best[is_kept], p=weights / weights.sum()))


class _Server(ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, model: Model, api_key: str) -> None:
        super().__init__((HOST, 0), _Handler)
        self.model, self.api_key = model, api_key


class _Handler(BaseHTTPRequestHandler):
    server: _Server
    is_streaming = False

    def do_POST(self) -> None:
        with suppress(OSError):  # the client has gone
            given = self.headers.get("Authorization", "").encode()
            if not secrets.compare_digest(given, f"Bearer {self.server.api_key}".encode()):
                self._fail(401, "Invalid API Key")
            elif self.path != "/v1/chat/completions":
                self._fail(404, "only /v1/chat/completions is served")
            else:
                self._answer()

    def _answer(self) -> None:
        try:
            request = Request.model_validate_json(self.rfile.read(int(self.headers["Content-Length"])))
            with self.server.model.busy:
                self._warn_of(set(request.model_extra or ()))
                reply = Reply(self.server.model, request, self._require_client)
                self._stream(reply) if request.stream else self._send(200, reply.write(lambda _: None))
        except ValidationError as error:
            first = error.errors()[0]
            self._fail(400, f"{'.'.join(map(str, first['loc']))}: {first['msg']}")
        except Refused as error:
            self._fail(400, str(error))
        except Exception as error:  # ONNX Runtime's errors have no base class of their own
            self._fail(500, f"{type(error).__name__}: {error}")

    def _warn_of(self, keys: set[str]) -> None:
        for key in sorted(keys - self.server.model.ignored):
            print(
                f"The embedded model ignores the parameter {key}. HARNESS_ENGINE=llama.cpp takes more.",
                file=sys.stderr,
            )
        self.server.model.ignored |= keys

    def _require_client(self) -> None:
        """A reply that nobody waits for must not hold up the next."""
        with selectors.DefaultSelector() as selector:
            selector.register(self.connection, selectors.EVENT_READ)
            if selector.select(0) and not self.connection.recv(1, socket.MSG_PEEK):
                raise ConnectionAbortedError

    def _stream(self, reply: Reply) -> None:
        self._begin(200, "text/event-stream")
        self.is_streaming = True
        completion = reply.write(lambda delta: self._send(200, {"choices": [{"index": 0, "delta": delta}]}))
        del completion["choices"][0]["message"]
        completion["choices"][0]["delta"] = {"role": "assistant"}
        self._send(200, completion)
        self.wfile.write(b"data: [DONE]\n\n")

    def _fail(self, status: int, message: str) -> None:
        self._send(status, {"error": {"code": status, "message": message}})

    def _send(self, status: int, content: Json) -> None:
        body = json.dumps(content).encode()
        if self.is_streaming:
            body = b"data: " + body + b"\n\n"
        else:
            self._begin(status, "application/json")
        self.wfile.write(body)

    def _begin(self, status: int, kind: str) -> None:
        self.send_response_only(status)
        self.send_header("Content-Type", kind)
        self.end_headers()

    def log_message(self, format: str, *args: Any) -> None:
        """Silent: the terminal belongs to the run."""


@contextmanager
def running(model: Path, api_key: str) -> Iterator[str]:
    """Yields the server's address."""
    with _Server(Model(model), api_key) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"http://{HOST}:{server.server_address[1]}"
        finally:
            server.model.decoder.stop()
            server.shutdown()
            # Python crashes if it exits while a thread is still inside the runtime.
            with server.model.busy:
                pass
