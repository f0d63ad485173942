"""Both batch APIs on the loopback address, beside the plain calls of a ModelServer.

`respond` answers each request of a batch as it would a plain call, or returns Expire. Results come back
in another order. `intercept(method, path)` may answer a call in the server's place, before it has any effect.
`after_create(batch)` runs between taking a batch and saying so, and may return another reply.
"""

import json
import re
from dataclasses import dataclass, field
from datetime import UTC, datetime
from email.parser import BytesParser
from urllib.parse import parse_qsl, urlsplit

from tests.support.model_server import Drop, ModelServer, Raw, Say, _Handler, error
from tests.support.model_wires import WIRES

_PATHS = {"openai": "/v1/batches", "anthropic": "/v1/messages/batches"}
_PAGE = 2


class Expire:
    """The request is never tried."""


@dataclass
class Batch:
    provider: str
    id: str
    created: int
    requests: dict
    """Bodies, by custom id."""
    metadata: dict | None = None
    outcomes: dict = field(default_factory=dict)
    """A Raw or an Expire, by custom id."""
    polls: int = 0
    has_ended: bool = False
    is_cancelled: bool = False
    refusal: dict | None = None
    """OpenAI's reason for failing the whole batch."""

    def count(self, *statuses):
        return sum(getattr(outcome, "status", None) in statuses for outcome in self.outcomes.values())


class BatchServer(ModelServer):
    """`requests` holds the plain calls alone, and `batched` the requests of batches."""

    def __init__(self, respond):
        super().__init__(respond)
        self._server.RequestHandlerClass = _BatchHandler
        self.batches, self.batched, self.files, self.keys = [], [], {}, set()
        self.is_holding = False
        """No batch ends meanwhile."""
        self.intercept = lambda method, path: None
        self.on_offer = lambda requests: None
        """May refuse a batch, with a Raw."""
        self.after_create = lambda batch: None
        self.on_results = lambda text: text
        self.gateways = set()

    def add(self, provider, requests, metadata=None):
        number = len(self.batches)
        self.batches.append(
            Batch(provider, f"batch_{number}", 1_700_000_000 + number // 2, requests, metadata)
        )
        return self.batches[-1]

    def look_at(self, batch):
        """A batch ends at the second look."""
        batch.polls += 1
        if batch.polls > 1 and not (batch.has_ended or self.is_holding):
            for custom_id, body in () if batch.refusal else batch.requests.items():
                batch.outcomes[custom_id] = Expire() if batch.is_cancelled else self._answer(batch, body)
            batch.has_ended = True
        return _of_openai(batch) if batch.provider == "openai" else _of_anthropic(batch)

    def _answer(self, batch, body):
        assert "stream" not in body
        wire = WIRES["/v1/responses" if batch.provider == "openai" else "/v1/messages"]
        self.batched.append(seen := wire.read(body, {}))
        action = self.respond(seen)
        action = Say(action) if isinstance(action, str) else action
        return Raw(200, wire.reply(action, seen)) if isinstance(action, Say) else action


class _BatchHandler(_Handler):
    def do_POST(self):
        if urlsplit(self.path).path in WIRES:
            super().do_POST()
        else:
            self.do_GET()

    def do_GET(self):
        server, url = self.server.model, urlsplit(self.path)
        length = int(self.headers.get("content-length", 0))
        content = self.rfile.read(length)
        server.keys.add(self.headers["authorization"])
        server.gateways.add(self.headers["x-gateway"])
        try:
            action = Drop() if len(content) < length else server.intercept(self.command, url.path)
            action = action or self._route(server, url.path, dict(parse_qsl(url.query)), content)
        except Exception as mistake:
            self.server.mistakes.append(mistake)
            action = error(400, repr(mistake))
        self._act(action, None, None)

    def _route(self, server, path, query, content):
        provider = "anthropic" if path.startswith(_PATHS["anthropic"]) else "openai"
        if path == "/v1/files":
            return self._upload(server, content)
        if path == _PATHS[provider]:
            return _create(server, provider, json.loads(content)) if content else _list(server, query)
        batch_id, part = re.search(r"(batch_\d+)(.*)", path).groups()
        batch = next(batch for batch in server.batches if batch.id == batch_id)
        if not part:
            return Raw(200, server.look_at(batch))
        assert batch.has_ended
        text = "".join(json.dumps(line, ensure_ascii=False) + "\n" for line in _lines(batch, part))
        return Raw(200, server.on_results(text), {"content-type": "application/binary"})

    def _upload(self, server, content):
        form = BytesParser().parsebytes(
            f"content-type: {self.headers['content-type']}\n\n".encode() + content
        )
        parts = {part.get_param("name", header="content-disposition"): part for part in form.get_payload()}
        assert parts["purpose"].get_payload() == "batch" and parts["file"].get_filename().endswith(".jsonl")
        server.files[file_id := f"file-{len(server.files)}"] = parts["file"].get_payload(decode=True)
        return Raw(200, {"id": file_id, "object": "file"})


def _create(server, provider, order):
    if provider == "openai":
        lines = [json.loads(line) for line in server.files[order["input_file_id"]].splitlines()]
        assert order["completion_window"] == "24h"
        assert {(line["method"], line["url"]) for line in lines} == {("POST", order["endpoint"])}
    else:
        lines = order["requests"]
    requests = {line["custom_id"]: line["body" if provider == "openai" else "params"] for line in lines}
    assert len(requests) == len(lines) and all(re.fullmatch(r"[A-Za-z0-9_-]{1,64}", key) for key in requests)
    assert len({body["model"] for body in requests.values()}) == 1
    if refusal := server.on_offer(requests):
        return refusal
    batch = server.add(provider, requests, order.get("metadata"))
    return server.after_create(batch) or Raw(200, server.look_at(batch))


def _list(server, query):
    newest_first = server.batches[::-1]
    after = query.get("after") or query.get("after_id")
    rest = newest_first[[batch.id for batch in newest_first].index(after) + 1 :] if after else newest_first
    page = rest[: min(int(query["limit"]), _PAGE)]
    return Raw(200, {"data": list(map(server.look_at, page)), "has_more": len(rest) > len(page)})


def _of_openai(batch):
    done, status = batch.count(200), "expired" if batch.count(None) else "completed"
    status = "failed" if batch.refusal else "cancelled" if batch.is_cancelled else status
    return {
        "id": batch.id,
        "object": "batch",
        "completion_window": "24h",
        "endpoint": "/v1/responses",
        "input_file_id": "file-0",
        "created_at": batch.created,
        "status": status if batch.has_ended else "in_progress",
        "metadata": batch.metadata,
        "errors": {"object": "list", "data": [batch.refusal]} if batch.refusal else None,
        "output_file_id": f"{batch.id}-output" if done else None,
        "error_file_id": f"{batch.id}-errors" if len(batch.outcomes) > done else None,
        "request_counts": {
            "total": len(batch.requests),
            "completed": done,
            "failed": len(batch.outcomes) - done,
        },
    }


def _of_anthropic(batch):
    created = datetime.fromtimestamp(batch.created, UTC).isoformat().replace("+00:00", "Z")
    done, expired = batch.count(200), batch.count(None)
    return {
        "id": batch.id,
        "type": "message_batch",
        "created_at": created,
        "expires_at": created,
        "cancel_initiated_at": created if batch.is_cancelled else None,
        "processing_status": "ended" if batch.has_ended else "in_progress",
        "request_counts": {
            "processing": len(batch.requests) - len(batch.outcomes),
            "succeeded": done,
            "errored": len(batch.outcomes) - done - expired,
            "canceled": 0,
            "expired": expired,
        },
    }


def _lines(batch, part):
    for custom_id in sorted(batch.outcomes, key=lambda custom_id: custom_id[::-1], reverse=True):
        outcome = batch.outcomes[custom_id]
        status = getattr(outcome, "status", None)
        if batch.provider == "anthropic":
            yield {"custom_id": custom_id, "result": _result_of_anthropic(outcome, status)}
        elif (status == 200) == ("output" in part):
            response = status and {"status_code": status, "body": outcome.body}
            lapse = None if status else {"code": "batch_expired", "message": "The window expired."}
            yield {"id": "batch_req_1", "custom_id": custom_id, "response": response, "error": lapse}


def _result_of_anthropic(outcome, status):
    if status is None:
        return {"type": "expired"}
    if status == 200:
        return {"type": "succeeded", "message": outcome.body}
    kinds = {400: "invalid_request_error", 402: "billing_error", 404: "not_found_error"}
    said = {"type": kinds.get(status, "api_error"), "message": outcome.body["error"]["message"]}
    return {"type": "errored", "error": {"type": "error", "error": said}}
