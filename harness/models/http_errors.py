"""What HTTP itself says of a failed call, whoever was called."""

import math
import ssl
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime


def retry_after(headers: Mapping[str, str]) -> float | None:
    """The seconds that a server asks to be left alone. Header names are looked up in lower case."""
    if (milliseconds := _amount(headers.get("retry-after-ms", ""))) is not None:
        return milliseconds / 1000
    value = headers.get("retry-after", "")
    if (seconds := _amount(value)) is not None:
        return seconds
    if (until := _date(value)) is None:
        return None
    now = _date(headers.get("date", "")) or datetime.now(UTC)  # the server's clock may differ from ours
    return max(0.0, (until - now).total_seconds())


def _amount(text: str) -> float | None:
    try:
        amount = float(text)
    except ValueError:
        return None
    return amount if math.isfinite(amount) and amount >= 0 else None


def _date(text: str) -> datetime | None:
    try:
        date = parsedate_to_datetime(text)
    except (ValueError, OverflowError):
        return None
    return date if date.tzinfo else date.replace(tzinfo=UTC)


def may_pass(status: int) -> bool:
    """Whether the same request may succeed later."""
    return status in (408, 409, 425, 429) or status >= 500


def causes(error: BaseException) -> Iterator[BaseException]:
    """The error, then each one that led to it."""
    cause: BaseException | None = error
    while cause:
        yield cause
        cause = cause.__cause__ or cause.__context__


def is_untrusted(error: BaseException) -> bool:
    """Whether the server's certificate was the cause."""
    return any(isinstance(cause, ssl.SSLCertVerificationError) for cause in causes(error))
