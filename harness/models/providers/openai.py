"""OpenAI, over Responses."""

import re
from collections.abc import Iterable
from typing import IO
from urllib.parse import quote

from harness.models.batch import BatchApi, BatchResult, RemoteBatch
from harness.models.errors import Refusal
from harness.models.providers import Endpoint, Provider, has_sdk_settings, sdk_headers
from harness.models.settings import Connection
from harness.models.wires import Json, Wire
from harness.models.wires.responses import CACHE_OPTIONS, Responses

_ENDPOINT = "/v1/responses"
_NAME_KEY = "harness_batch"
_LINE = b'{"custom_id":"%b","method":"POST","url":"%b","body":%b}\n'


class OpenAiBatches(BatchApi):
    """A file of requests goes up, and files of replies and of errors come back."""

    path = "/batches"
    upload_path = "/files"
    cursor = "after"
    most_requests = 50_000
    most_bytes = 200_000_000

    def write(self, file: IO[bytes], bodies: Iterable[tuple[str, bytes]]) -> None:
        file.writelines(_LINE % (custom_id.encode(), _ENDPOINT.encode(), body) for custom_id, body in bodies)

    def from_upload(self, file_id: str, name: str) -> Json:
        return {
            "input_file_id": file_id,
            "endpoint": _ENDPOINT,
            "completion_window": "24h",
            "metadata": {_NAME_KEY: name},
        }

    def remote(self, data: Json) -> RemoteBatch:
        counts, status = data.get("request_counts") or {}, data["status"]
        files = (data.get("output_file_id"), data.get("error_file_id"))
        errors = (data.get("errors") or {}).get("data")
        return RemoteBatch(
            id=data["id"],
            created=float(data["created_at"]),
            size=int(counts.get("total") or 0),
            succeeded=int(counts.get("completed") or 0),
            has_ended=status in ("completed", "failed", "expired", "cancelled"),
            is_cancelled=status == "cancelled",
            results=tuple(f"/files/{quote(file, safe='')}/content" for file in files if file),
            name=(data.get("metadata") or {}).get(_NAME_KEY),
            refusal=Refusal.of(400, errors, {}) if status == "failed" and errors else None,
        )

    def result(self, line: Json) -> BatchResult:
        if response := line.get("response"):
            return BatchResult(line["custom_id"], int(response["status_code"]), response.get("body"))
        if line["error"].get("code") in ("batch_expired", "batch_cancelled"):
            return BatchResult(line["custom_id"], None, None)
        return BatchResult(line["custom_id"], 500, {"error": line["error"]})


class OpenAi(Provider):
    own_address = "https://api.openai.com/v1"
    wire = Responses()
    batch_api = OpenAiBatches()

    def wire_for(self, connection: Connection) -> Wire:
        """From GPT-5.6, an unmarked request is cached whole, at a premium and of no use to other rows."""
        version = re.match(r"gpt-(\d)(?:\.(\d+))?(?!\d)", connection.model_name)
        is_recent = version and (int(version[1]), int(version[2] or 0)) >= (5, 6)
        is_declined = connection.params.get(CACHE_OPTIONS, {}) is None
        return Responses(
            marks_cache=bool(is_recent) and not is_declined,
            is_stored=connection.params.get("store", False) is not False,
            may_include=connection.params.get("include", []) is not None,
        )

    def headers(self, endpoint: Endpoint) -> dict[str, str]:
        if not has_sdk_settings(endpoint):
            return super().headers(endpoint)
        import openai

        return sdk_headers(openai.OpenAI, endpoint)
