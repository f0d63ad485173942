"""As with a run's own rows, a command that is given again asks afresh where no reply could be read."""

from collections.abc import Callable
from itertools import count

from harness.core.calls import Caller, Purpose, Reply
from harness.evaluator.judgement import has_no_try_left
from harness.run.errands import Errand
from harness.store.entries import Place
from harness.store.store import Store


def retrying_caller(
    errand: Errand, store: Store, place: Place, purpose: Purpose, read: Callable[[Reply], object]
) -> Caller:
    """`read` gives None for a reply that is of no use."""

    def led_nowhere(variant: str) -> bool:
        chain = store.journal(place.position, place.repeat, variant).chain(purpose)
        replies = [entry.outcome for entry in chain if isinstance(entry.outcome, Reply)]
        return bool(replies) and has_no_try_left(replies) and not any(map(read, replies))

    variants = (f"{place.variant}:{attempt}" for attempt in count())
    return errand.caller(next(v for v in variants if not led_nowhere(v)), place.position, place.repeat)
