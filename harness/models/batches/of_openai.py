"""OpenAI's Batch API: a file of requests goes up, and files of replies and of errors come back."""

from collections.abc import Iterable
from typing import IO
from urllib.parse import quote

from harness.models.batches.api import Remote, Result
from harness.models.refusal import Refusal
from harness.models.wires.wire import Json

_ENDPOINT = "/v1/responses"
_NAME_KEY = "harness_batch"
_LINE = b'{"custom_id":"%b","method":"POST","url":"%b","body":%b}\n'


class OpenAiBatches:
    path = "/batches"
    upload_path: str | None = "/files"
    cursor = "after"
    most_requests = 50_000
    most_bytes = 200_000_000

    def write(self, file: IO[bytes], bodies: Iterable[tuple[str, bytes]]) -> None:
        file.writelines(_LINE % (custom_id.encode(), _ENDPOINT.encode(), body) for custom_id, body in bodies)

    def remote(self, data: Json) -> Remote:
        counts, status = data.get("request_counts") or {}, data["status"]
        files = (data.get("output_file_id"), data.get("error_file_id"))
        errors = (data.get("errors") or {}).get("data")
        return Remote(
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

    def result(self, line: Json) -> Result:
        if response := line.get("response"):
            return Result(line["custom_id"], int(response["status_code"]), response.get("body"))
        if line["error"].get("code") in ("batch_expired", "batch_cancelled"):
            return Result(line["custom_id"], None, None)
        return Result(line["custom_id"], 500, {"error": line["error"]})


def order(file_id: str, name: str) -> Json:
    """What makes a batch of an uploaded file."""
    return {
        "input_file_id": file_id,
        "endpoint": _ENDPOINT,
        "completion_window": "24h",
        "metadata": {_NAME_KEY: name},
    }
