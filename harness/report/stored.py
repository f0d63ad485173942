"""The summaries that earlier runs left."""

from contextlib import suppress

from harness.core.errors import BadInput
from harness.report.summary import Summary
from harness.store.runs import runs_of


def stored_summaries(plan_name: str | None) -> list[Summary]:
    """Oldest first, without debug runs."""
    summaries = []
    for folder in runs_of(plan_name, with_debug=False):
        with suppress(OSError, ValueError, BadInput):  # a run that was killed has none yet
            summary = Summary.model_validate_json((folder / "summary.json").read_bytes())
            summaries.append(summary.model_copy(update={"folder": str(folder.absolute())}))
    return summaries
