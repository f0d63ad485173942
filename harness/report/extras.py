"""What a report shows beside a run's own results."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from harness.features.calibrate.reliability import EvaluatorRecord
from harness.features.explain.claims import Explanation
from harness.report.summary import Summary


@dataclass(frozen=True)
class Extras:
    earlier: Callable[[], Sequence[Summary]] = tuple
    """The plan's earlier runs, which give the page its trend."""
    template: Path | None = None
    """The workspace's own template for report.md."""
    image: Callable[[str], bytes] | None = None
    """An image's bytes, by its hash."""
    evaluator: EvaluatorRecord = field(default_factory=EvaluatorRecord)
    explanations: Sequence[Explanation] = ()
    """Only one that explains these very results is shown."""
