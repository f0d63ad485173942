"""Sizes past which input is refused."""

MAX_CASES = 1_000_000
MAX_WORKBOOK_BYTES = 2 * 1024**3
MAX_TEXT_BYTES = 4 * 1024**2
MAX_IMAGE_BYTES = 20 * 1024**2
IMAGE_SECONDS = 30
MAX_JSON_DEPTH = 100


def is_too_large(text: str) -> bool:
    """Whether a case or an answer is past the limit."""
    return len(text) * 4 > MAX_TEXT_BYTES and len(text.encode(errors="replace")) > MAX_TEXT_BYTES
