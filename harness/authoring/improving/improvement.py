"""What `harness improve` finds, and `--json` prints."""

from pydantic import BaseModel

from harness.analysis.comparison import Comparison
from harness.authoring.improving.search import Ending, Round
from harness.core.errors import Fault


class Improvement(BaseModel, frozen=True):
    improved: bool
    out: str | None
    """The new prompt. None unless it improved."""
    diff: str
    held_out: tuple[str, ...]
    comparison: Comparison | None
    """Of the old prompt (A) and the best new one (B) on the held-out cases. None if they were not used."""
    detectable: float | None
    """About the smallest lead, as a share of the held-out cases, that they would show four times in five."""
    rounds: tuple[Round, ...]
    ending: Ending | None
    """Why the writer was not asked again."""
    calls: int
    """Over all resumes."""
    folder: str
    stopped: str | None
    warnings: tuple[Fault, ...]

    @property
    def exit_code(self) -> int:
        return 3 if self.stopped else int(not self.improved)
