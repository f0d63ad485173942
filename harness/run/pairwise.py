"""Has the evaluator pick between two runs' answers, in both orders. The calls are kept in run B."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from harness.core.text import digest, well_formed
from harness.evaluator.pairwise import NoPick, PairJudge, Pick, read_pick
from harness.plan.plan import Plan
from harness.run.errands import Errand, run_errand
from harness.run.retrying import retrying_caller
from harness.store.entries import Place
from harness.store.store import Store, StoredCase


class Contest(NamedTuple):
    stored: StoredCase
    a: str
    b: str


class Picks(NamedTuple):
    a_first: Pick | NoPick
    b_first: Pick | NoPick


def judge_contests(
    store: Store, plan: Plan, contests: Iterable[Contest], on_picks: Callable[[StoredCase, Picks], None]
) -> None:
    async def work(errand: Errand) -> None:
        judge = PairJudge(plan, errand.service)

        async def pick(stored: StoredCase, *answers: str) -> Pick | NoPick:
            # Named after the answers, so that B can be held against several runs, each paid for once.
            variant = "pair:" + ":".join(digest(well_formed(answer)) for answer in answers)
            place = Place(stored.position, 0, variant)
            call = retrying_caller(errand, store, place, "pairwise", lambda r: read_pick(r, answers))
            return await judge.pick(call, stored.case, answers, tuple(store.image_urls(stored.case).values()))

        async def decide(contest: Contest) -> None:
            stored, a, b = contest
            on_picks(stored, Picks(await pick(stored, a, b), await pick(stored, b, a)))

        await errand.each(contests, decide)

    run_errand(plan, "evaluator", store, work)
