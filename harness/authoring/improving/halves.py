"""Which cases the writer learns from, and which it never sees."""

import hashlib
from dataclasses import dataclass

from harness.core.errors import BadInput, Faults
from harness.metrics.discordance import FEWEST_CASES, Discordance
from harness.plan.plan import Plan
from harness.run.ingest import DatasetDigest
from harness.run.preflight import checked_cases


@dataclass(frozen=True)
class Halves:
    working: tuple[str, ...]
    held_out: tuple[str, ...]
    dataset_hash: str

    @property
    def detectable(self) -> float | None:
        """Before any is run, so for an agent without noise."""
        return Discordance(wins=0, losses=0, n=len(self.held_out)).detectable


def halves_of(plan: Plan, faults: Faults) -> Halves:
    """Raises BadInput."""
    digest = DatasetDigest()
    ids = [case.id for case in digest.through(checked_cases(plan, faults))]
    faults.raise_errors()
    if len(ids) < 2 * FEWEST_CASES:
        problem = f"{len(ids)} cases cannot show a gain: it takes {2 * FEWEST_CASES} at the very least."
        raise BadInput.at(plan.front.where("dataset"), f"{problem} `harness dataset generate` writes more.")
    ranked = sorted(ids, key=lambda each: hashlib.sha256(each.encode(errors="replace")).digest())
    held = set(ranked[: len(ids) // 2])
    return Halves(
        working=tuple(each for each in ids if each not in held),
        held_out=tuple(each for each in ids if each in held),
        dataset_hash=digest.hash,
    )
