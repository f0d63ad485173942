"""Has the evaluator pick between two runs' answers, in both orders. The calls are kept in run B."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple, get_args

from harness.core.calls import Failure, Reply
from harness.core.case import Case
from harness.core.loose_json import AROUND_JSON, find_json, is_spoilt_json
from harness.core.strict_json import as_text
from harness.core.templates import Templates
from harness.core.text import digest, fold, well_formed
from harness.evaluator.messages import Messages, quoted, quoted_row
from harness.features.compare.compare import RunPair
from harness.features.compare.comparison import (
    Comparison,
    JudgedCase,
    JudgedPairs,
    Obstacle,
    OrderedPick,
    RowPair,
    UndecidedCase,
)
from harness.metrics.intervals import Estimate, bounded_mean, sign_test
from harness.metrics.paired import LEVEL
from harness.models.chat import ChatRequest, UserMessage
from harness.plan.load import PathLike
from harness.plan.plan import Plan
from harness.run.session import Session, in_session
from harness.run.stored_plans import callable_plan, resumable
from harness.store.database import sole_writer
from harness.store.runs import locate
from harness.store.store import Store, StoredCase
from harness.verdicts.asking import Ask, Unreadable

Side = Literal["first", "second", "tie"]

_say = Templates("harness.features.compare")
_SIDES: tuple[Side, ...] = get_args(Side)
_SCHEMA = {
    "type": "object",
    "properties": {"reason": {"type": "string"}, "better": {"type": "string", "enum": list(_SIDES)}},
    "required": ["reason", "better"],
    "additionalProperties": False,
}


@dataclass(frozen=True)
class Pick:
    better: Side
    reason: str


def _question(plan: Plan, case: Case, answers: Sequence[str], images: tuple[str, ...]) -> Ask[Pick]:
    task = _say("pair.md", goal="" if plan.prompt.text else plan.goal)
    text = "\n\n".join(
        [task, quoted_row(case, plan.prompt.settings.sees), *map(quoted, ("first", "second"), answers)]
    )
    seen = images if "input" in plan.prompt.settings.sees else ()
    return Ask(
        ChatRequest(Messages(plan).system, (UserMessage(text, seen),), (), _SCHEMA),
        read=lambda reply: read_pick(reply, answers) or Unreadable("it picks neither"),
        again=lambda _: _say("pair_again.md"),
    )


def read_pick(reply: Reply, answers: Sequence[str]) -> Pick | None:
    """Nothing is guessed, and what an answer itself says is no pick."""
    text = AROUND_JSON.removed_from(reply.text)
    found = find_json(text)
    if reply.stop != "end" or any(is_spoilt_json(each, text) for each in found):
        return None
    tries = [each for each in found if isinstance(each.value, dict) and "better" in each.value]
    own = [each.value for each in tries if not any(text[each.start : each.end] in a for a in answers)]
    said = {fold(as_text(each.value["better"])) for each in tries}
    side = next((side for side in _SIDES if said == {side}), None)
    return Pick(side, as_text(own[-1].get("reason", ""))) if own and side else None


class Contest(NamedTuple):
    stored: StoredCase
    a: str
    b: str


class Picks(NamedTuple):
    a_first: Pick | Unreadable | Failure
    b_first: Pick | Unreadable | Failure


def judge_contests(
    store: Store, plan: Plan, contests: Iterable[Contest], on_picks: Callable[[StoredCase, Picks], None]
) -> None:
    async def work(session: Session) -> None:
        async def pick(stored: StoredCase, *answers: str) -> Pick | Unreadable | Failure:
            # Named after the answers, so that B can be held against several runs, each paid for once.
            variant = "pair:" + ":".join(digest(well_formed(answer)) for answer in answers)
            ask = _question(plan, stored.case, answers, tuple(store.image_urls(stored.case).values()))
            return await ask.of(session.service, session.caller(variant, stored.position), "pairwise")

        async def decide(contest: Contest) -> None:
            stored, a, b = contest
            on_picks(stored, Picks(await pick(stored, a, b), await pick(stored, b, a)))

        await session.each(contests, decide)

    in_session(plan, ["evaluator"], store, work)


_LEANING = {"first": 1, "tie": 0, "second": -1}


def judged_pairs(store_b: Store, plan: Plan, rows: Iterable[RowPair]) -> JudgedPairs:
    tally = _Tally()
    judge_contests(store_b, plan, tally.contests(store_b, rows), tally.add)
    return tally.concluded()


def with_judge(comparison: Comparison, judge: JudgedPairs, plan: Plan) -> Comparison:
    is_thin = not judge.n or judge.unmeasured > plan.settings.max_unmeasured * (judge.n + judge.unmeasured)
    incomplete = (*comparison.incomplete, *([Obstacle(kind="judge_incomplete")] if is_thin else ()))
    return comparison.model_copy(update={"judge": judge, "incomplete": incomplete})


class _Tally:
    def __init__(self) -> None:
        self._leanings: Counter[int] = Counter()
        """Of each case: from 2, the first answer picked in both orders, to -2."""
        self._decided: dict[int, JudgedCase] = {}
        self._undecided: dict[int, UndecidedCase] = {}
        self._problem: str | None = None

    def contests(self, store_b: Store, rows: Iterable[RowPair]) -> Iterator[Contest]:
        """A case's first answer in each run. A call that failed is no answer, and no loss."""
        for row in rows:
            a, b = (
                next((r.answer.scored_text for r in results if r.answer), None) for results in (row.a, row.b)
            )
            if a is None or b is None or not (stored := store_b.case(row.id)):
                continue
            if a == b:
                self._undecided[stored.position] = UndecidedCase(id=row.id, why="identical")
            else:
                yield Contest(stored, a, b)

    def add(self, stored: StoredCase, picks: Picks) -> None:
        a_first, b_first = picks
        why: Literal["even", "split", "unmeasured"] = "unmeasured"
        if isinstance(a_first, Pick) and isinstance(b_first, Pick):
            leaning = _LEANING[a_first.better] + _LEANING[b_first.better]
            self._leanings[leaning] += 1
            if not leaning and a_first.better != "tie":
                self._decided[stored.position] = JudgedCase(
                    id=stored.case.id, better="a" if a_first.better == "first" else "b", reason=a_first.reason
                )
                return
            why = "split" if leaning else "even"
        problems = (pick.message for pick in picks if isinstance(pick, Failure))
        self._problem = self._problem or next(filter(None, problems), None)
        self._undecided[stored.position] = UndecidedCase(
            id=stored.case.id, why=why, a_first=_by_run(a_first, "a", "b"), b_first=_by_run(b_first, "b", "a")
        )

    def concluded(self) -> JudgedPairs:
        counts, leanings = Counter(case.why for case in self._undecided.values()), self._leanings
        wins = sum(case.better == "b" for case in self._decided.values())
        losses, ties = len(self._decided) - wins, counts["even"] + counts["split"] + counts["identical"]
        points = [(1.0,)] * wins + [(0.5,)] * ties + [(0.0,)] * losses
        rate, p = bounded_mean(points, (0, 1)) if points else Estimate(), sign_test(wins, losses)
        return JudgedPairs(
            winner="none" if p >= LEVEL else "b" if wins > losses else "a",
            n=len(points),
            wins=wins,
            losses=losses,
            ties=ties,
            splits=counts["split"],
            identical=counts["identical"],
            unmeasured=counts["unmeasured"],
            win_rate=rate.value,
            low=rate.low,
            high=rate.high,
            p=p,
            position_bias=sum(leanings.elements()) / (2 * leanings.total()) if leanings else None,
            position_bias_p=sign_test(leanings[1] + leanings[2], leanings[-1] + leanings[-2]),
            decided=tuple(case for _, case in sorted(self._decided.items())),
            undecided=tuple(case for _, case in sorted(self._undecided.items())),
            problem=self._problem,
        )


def _by_run(pick: Pick | Unreadable | Failure, first: str, second: str) -> OrderedPick | None:
    if not isinstance(pick, Pick):
        return None
    better = {"first": first, "second": second, "tie": "tie"}[pick.better]
    return OrderedPick.model_validate({"better": better, "reason": pick.reason})


def judge_pairs(a: PathLike, b: PathLike) -> JudgedPairs:
    """B's evaluator picks the better of the two runs' answers to each case, in both orders."""
    first, second = (locate(Path(run), with_debug=False) for run in (a, b))
    with Store.open(first) as store_a, Store.open(second) as store_b, sole_writer(second), resumable():
        return judged_pairs(store_b, callable_plan(store_b, None), RunPair(store_a, store_b).rows())
