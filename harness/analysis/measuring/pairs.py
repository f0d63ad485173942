"""Counts the evaluator's picks between two runs' answers."""

from collections import Counter
from collections.abc import Iterable, Iterator

from harness.analysis.comparison import Comparison, JudgedCase, JudgedPairs, Obstacle, RowPair
from harness.evaluator.pairwise import NoPick
from harness.metrics.changes import LEVEL
from harness.metrics.distributions import sign_test
from harness.metrics.intervals import Estimate, bounded_mean
from harness.plan.plan import Plan
from harness.run.pairwise import Contest, Picks, judge_contests
from harness.store.store import Store, StoredCase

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
        self._counts: Counter[str] = Counter()
        self._leanings: Counter[int] = Counter()
        """Of each case: from 2, the first answer picked in both orders, to -2."""
        self._decided: dict[int, JudgedCase] = {}
        self._problem: str | None = None

    def contests(self, store_b: Store, rows: Iterable[RowPair]) -> Iterator[Contest]:
        """A case's first answer in each run. A call that failed is no answer, and no loss."""
        for row in rows:
            a, b = (next((r.answer.text for r in results if r.answer), None) for results in (row.a, row.b))
            if a is None or b is None:
                continue
            if a == b:
                self._counts["identical"] += 1
            elif stored := store_b.case(row.id):
                yield Contest(stored, a, b)

    def add(self, stored: StoredCase, picks: Picks) -> None:
        a_first, b_first = picks
        if isinstance(a_first, NoPick) or isinstance(b_first, NoPick):
            self._counts["unmeasured"] += 1
            problems = (pick.problem for pick in picks if isinstance(pick, NoPick))
            self._problem = self._problem or next(filter(None, problems), None)
            return
        leaning = _LEANING[a_first.better] + _LEANING[b_first.better]
        self._leanings[leaning] += 1
        if leaning or a_first.better == "tie":
            self._counts["splits" if leaning else "even"] += 1
        else:
            self._decided[stored.position] = JudgedCase(
                id=stored.case.id, better="a" if a_first.better == "first" else "b", reason=a_first.reason
            )

    def concluded(self) -> JudgedPairs:
        counts, leanings = self._counts, self._leanings
        wins = sum(case.better == "b" for case in self._decided.values())
        losses, ties = len(self._decided) - wins, counts["even"] + counts["splits"] + counts["identical"]
        points = [(1.0,)] * wins + [(0.5,)] * ties + [(0.0,)] * losses
        rate, p = bounded_mean(points, (0, 1)) if points else Estimate(), sign_test(wins, losses)
        return JudgedPairs(
            winner="none" if p >= LEVEL else "b" if wins > losses else "a",
            n=len(points),
            wins=wins,
            losses=losses,
            ties=ties,
            splits=counts["splits"],
            identical=counts["identical"],
            unmeasured=counts["unmeasured"],
            win_rate=rate.value,
            low=rate.low,
            high=rate.high,
            p=p,
            position_bias=sum(leanings.elements()) / (2 * leanings.total()) if leanings else None,
            position_bias_p=sign_test(leanings[1] + leanings[2], leanings[-1] + leanings[-2]),
            decided=tuple(case for _, case in sorted(self._decided.items())),
            problem=self._problem,
        )
