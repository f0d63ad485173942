"""The cases that `--tag` and `--failed` choose."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from harness.core.case import Case, plain_tag
from harness.core.errors import Faults, suggestion
from harness.core.strict_json import to_json
from harness.core.text import digest, shown
from harness.store.database import FILE_NAME
from harness.store.results import Results, stored_plan
from harness.store.store import Store


def tagged(cases: Iterable[Case], tags: Sequence[str], faults: Faults) -> Iterator[Case]:
    """Those with any of the tags."""
    wanted, seen = set(map(plain_tag, tags)), dict[str, str]()
    for case in cases:
        own = {plain_tag(tag): tag for tag in case.tags}
        seen |= own
        if wanted & own.keys():
            yield case
    for tag in tags if seen or not faults.errors else ():
        if plain_tag(tag) not in seen:
            faults.error("--tag", 'no case has the tag "{tag}".{advice}', tag, suggestion(tag, seen.values()))


def failed_in(cases: Iterable[Case], folder: Path, faults: Faults) -> Iterator[Case]:
    """Those that failed in any repeat of that run, or in any variant of that experiment."""
    failed, unmeasured, ids_by_input = set[str](), set[str](), defaultdict[str, set[str]](set)
    variants = [] if (folder / FILE_NAME).exists() else [p.parent for p in folder.glob(f"*/{FILE_NAME}")]
    for run in variants or [folder]:
        with Store.open(run) as store:
            for result in Results(store, stored_plan(store)):
                ids_by_input[_input_of(result.case)].add(result.case.id)
                if result.status != "passed":
                    (failed if result.is_measured else unmeasured).add(result.case.id)
    found = set[str]()
    for case in cases:
        # Without an id of its own, a case takes another whenever a row is added above it.
        twins = ids_by_input.get(_input_of(case), {case.id})
        if then := failed & ({case.id} if case.id in twins else twins):
            found |= then
            yield case
    if not failed:
        faults.error(shown(folder), "no case failed in this run, so --failed leaves none to run.")
    elif gone := len(failed - found):
        faults.warn(
            shown(folder), "{gone} of the cases that failed here are not among the cases to run.", gone
        )
    if left := len(unmeasured - failed):
        faults.warn(
            shown(folder),
            "{left} cases were not measured here, so --failed leaves them out. `harness resume` tries them.",
            left,
        )


def _input_of(case: Case) -> str:
    return digest(ascii(to_json([case.input, case.turns, [image.hash for image in case.images]])))
