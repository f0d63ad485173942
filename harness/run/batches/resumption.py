"""What a resume may and may not do to the batches that are still open."""

from harness.core.errors import BadInput, Faults, suggestion
from harness.core.strict_json import to_json
from harness.core.text import digest, well_formed
from harness.plan.plan import Plan
from harness.plan.settings import Connection
from harness.run.batches.ledger import Batch, Ledger, open_batches
from harness.store.store import Store

ABANDON = "abandon_batch"


def asked(connection: Connection) -> str:
    return digest(well_formed(to_json([connection.model, connection.params])))


def how_to_abandon(batch: Batch) -> str:
    return f"To send its requests again, and perhaps pay twice, resume with --set {ABANDON}={_label(batch)}"


def _label(batch: Batch) -> str:
    return batch.id or batch.name


def take_up_batches(store: Store, plan: Plan, abandoned: object, faults: Faults) -> None:
    """Raises BadInput, with any faults found so far, before it changes anything."""
    batches = {_label(batch): batch for batch in open_batches(store)}
    if abandoned is not None and str(abandoned) not in batches:
        problem = f'this run waits for no batch "{abandoned}".{suggestion(str(abandoned), batches)}'
        raise BadInput.at(f"--set {ABANDON}", problem)
    dropped = batches.pop(str(abandoned), None)
    for label, batch in batches.items():
        if batch.asked != asked(plan.connection(batch.role)):
            faults.error(
                plan.front.where(batch.role, "model"),
                f"{label} was sent with another {batch.role}.model or {batch.role}.params, and this would "
                f"mix two versions in one run. Put them back. {how_to_abandon(batch)}",
            )
    faults.raise_errors()
    if dropped:
        Ledger(store).close(dropped)
