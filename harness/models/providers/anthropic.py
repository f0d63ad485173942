"""Anthropic, over Messages."""

from collections.abc import Iterable
from datetime import datetime
from functools import partial
from typing import IO
from urllib.parse import quote

from harness.models.batch import BatchApi, BatchResult, RemoteBatch
from harness.models.providers import Endpoint, Provider, has_sdk_settings, sdk_headers
from harness.models.wires import Json
from harness.models.wires.messages import Messages

_VERSION = "2026-10-21"
_COUNTS = ("processing", "succeeded", "errored", "canceled", "expired")
_STATUSES = {
    "invalid_request_error": 400,
    "authentication_error": 401,
    "billing_error": 402,
    "permission_error": 403,
    "not_found_error": 404,
    "request_too_large": 413,
    "rate_limit_error": 429,
    "timeout_error": 504,
    "overloaded_error": 529,
}


class AnthropicBatches(BatchApi):
    """The requests go with the batch, which can carry no name."""

    path = "/v1/messages/batches"
    cursor = "after_id"
    most_requests = 100_000
    most_bytes = 256_000_000

    def write(self, file: IO[bytes], bodies: Iterable[tuple[str, bytes]]) -> None:
        file.write(b'{"requests":[')
        for index, (custom_id, body) in enumerate(bodies):
            file.write(b'%b{"custom_id":"%b","params":%b}' % (b"," * bool(index), custom_id.encode(), body))
        file.write(b"]}")

    def remote(self, data: Json) -> RemoteBatch:
        counts = data["request_counts"]
        return RemoteBatch(
            id=data["id"],
            created=datetime.fromisoformat(data["created_at"]).timestamp(),
            size=sum(int(counts.get(name, 0)) for name in _COUNTS),
            succeeded=int(counts.get("succeeded", 0)),
            has_ended=data["processing_status"] == "ended",
            is_cancelled=bool(data.get("cancel_initiated_at")),
            # Not `results_url`: the key goes to no address but the plan's.
            results=(f"{self.path}/{quote(data['id'], safe='')}/results",),
        )

    def result(self, line: Json) -> BatchResult:
        custom_id, result = line["custom_id"], line["result"]
        if result["type"] == "succeeded":
            return BatchResult(custom_id, 200, result["message"])
        if result["type"] == "errored":
            error = result["error"].get("error", result["error"])
            return BatchResult(custom_id, _STATUSES.get(error.get("type"), 500), {"error": error})
        return BatchResult(custom_id, None, None)


class Anthropic(Provider):
    own_address = "https://api.anthropic.com"
    wire = Messages()
    batch_api = AnthropicBatches()

    def root(self, path: str) -> str:
        return super().root(path).removesuffix("/v1")

    def headers(self, endpoint: Endpoint) -> dict[str, str]:
        if not has_sdk_settings(endpoint):
            return super().headers(endpoint) | {"anthropic-version": _VERSION}
        import anthropic

        return sdk_headers(partial(anthropic.Anthropic, open_telemetry=False), endpoint)
