"""Looks for a better prompt on the working half, then tests the best one on the held-out half."""

import random
from collections.abc import Callable
from dataclasses import dataclass, field
from math import ceil
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel

from harness.core.errors import RunStopped
from harness.core.text import well_formed
from harness.features.improve.trials import Allowance, Split, Trials
from harness.features.improve.writer import Brief, diff_of, next_file, rewrite
from harness.plan.plan import Plan
from harness.plan.prompts import AgentPrompt
from harness.report.files import write_text

ORIGINAL, HELD_OUT_OLD, HELD_OUT_NEW = "original", "held-out-old", "held-out-new"
_SCREENED = 8
_SHOWN, _SHOWN_EMBEDDED = 12, 4
_MOST_BARREN_ROUNDS = 6
_SLACK = 1.05
"""For retries, which count too."""

Fate = Literal["best", "no_better", "fixed_nothing", "repeated", "no_prompt"]
Ending = Literal["no_failures", "no_progress", "calls"]


class Round(BaseModel, frozen=True):
    fate: Fate
    wins: int = 0
    losses: int = 0
    """Against the best prompt before it, on the working half."""


class _State(BaseModel):
    rounds: list[Round] = []
    texts: list[str] = []
    """Each round's prompt."""
    is_in_a_round: bool = False
    ending: Ending | None = None
    """Once there is one and a best prompt, the held-out cases are spent on that prompt."""
    writer_cost: float = 0


def least_calls(plan: Plan, split: Split) -> int:
    working = len(split.working)
    return ceil(_calls_a_case(plan) * working) + _calls_to_finish(_calls_a_case(plan), split)


def _calls_a_case(plan: Plan) -> float:
    judging = (2 if plan.prompt.settings.mode == "agent" else 1) if plan.calls_evaluator else 0
    return (1 + judging) * plan.settings.repeats


def _calls_to_finish(calls_a_case: float, split: Split) -> int:
    """One more round, and the test of both prompts."""
    cases = min(_SCREENED, len(split.working)) + len(split.working) + 2 * len(split.held_out)
    return 1 + ceil(cases * calls_a_case * _SLACK)


@dataclass
class Search:
    prompt: AgentPrompt
    split: Split
    trials: Trials
    allowance: Allowance
    tell: Callable[[str], None]
    state: _State = field(init=False)

    def __post_init__(self) -> None:
        path = self._state_path
        self.state = _State.model_validate_json(path.read_bytes()) if path.exists() else _State()

    @property
    def best(self) -> int | None:
        """The number of its round."""
        return max((n for n, each in enumerate(self.state.rounds, 1) if each.fate == "best"), default=None)

    @property
    def best_text(self) -> str:
        return self.state.texts[self.best - 1] if self.best else self.prompt.text

    def prompt_file(self, number: int) -> Path:
        return self.trials.folder / f"round-{number}.md"

    def carry_out(self) -> bool:
        """False if no prompt was worth the held-out cases. Raises RunStopped."""
        if not (self.state.ending and self.best):
            self._measure_the_original()
            self._search()
        if not self.best:
            return False
        self.tell(
            f"Testing round {self.best} and the old prompt on {len(self.split.held_out)} held-out cases."
        )
        self._run(HELD_OUT_OLD, None, self.split.held_out)
        self._run(HELD_OUT_NEW, self.best, self.split.held_out)
        return True

    def _measure_the_original(self) -> None:
        if self.state.rounds or self.state.is_in_a_round:
            return
        self.tell(f"Running the old prompt on {len(self.split.working)} cases.")
        self._run(ORIGINAL, None, self.split.working)
        if self.trials.is_incomplete(ORIGINAL):
            show = f"harness show {(self.trials.folder / ORIGINAL).as_posix()}"
            raise RunStopped(f"too many rows could not be measured. `{show}` gives the causes.")

    def _search(self) -> None:
        failed = self.trials.failures(self._best_run).rows
        while self.state.is_in_a_round or not self._ends(has_failures=bool(failed)):
            self.state.is_in_a_round = True
            self._save()
            number = len(self.state.rounds) + 1
            text, cost, outcome = self._round(number, list(failed))
            self.state.rounds.append(outcome)
            self.state.texts.append(text)
            self.state.writer_cost += cost
            self.state.is_in_a_round = False
            self._save()
            self.tell(
                f"Round {number}: {outcome.fate.replace('_', ' ')}. {self.allowance.used} calls so far."
            )
            if outcome.fate == "best":
                failed = self.trials.failures(self._best_run).rows
        self._save()

    def _ends(self, *, has_failures: bool) -> bool:
        measured = self.trials.calls(ORIGINAL) / len(self.split.working)
        needed = _calls_to_finish(max(measured, _calls_a_case(self.trials.plan)), self.split)
        reasons: dict[Ending, bool] = {
            "no_failures": not has_failures,
            "no_progress": len(self.state.rounds) - (self.best or 0) >= _MOST_BARREN_ROUNDS,
            "calls": self.allowance.left < needed,
        }
        self.state.ending = next((ending for ending, holds in reasons.items() if holds), None)
        return self.state.ending is not None

    def _round(self, number: int, failed: list[dict[str, Any]]) -> tuple[str, float, Round]:
        plan, budget = self.trials.plan, self.trials.plan.settings.budget
        if number > 1:  # so that the writer does not meet the same rows each time
            random.Random(number).shuffle(failed)
        if budget is not None and self.trials.spent() + self.state.writer_cost >= budget:
            raise RunStopped(f"the budget of ${budget:g} is spent. Raise `budget` in the plan.")
        with self.trials.store(ORIGINAL) as journal:
            written = rewrite(plan, journal, number, self._brief(failed))
        text = well_formed(written.text or "")
        if not text or text in (self.prompt.text.strip(), *self.state.texts):
            return text, written.cost, Round(fate="repeated" if text else "no_prompt")
        write_text(self.prompt_file(number), [next_file(self.prompt, text)])
        return text, written.cost, self._tried(number, tuple(row["id"] for row in failed[:_SCREENED]))

    def _brief(self, failed: list[dict[str, Any]]) -> Brief:
        is_embedded = self.trials.plan.connection("assistant").provider == "local"
        diffs = (diff_of(self.best_text, text, context=0) for text in self.state.texts[self.best :] if text)
        return Brief(
            prompt=self.best_text,
            rows=failed[: _SHOWN_EMBEDDED if is_embedded else _SHOWN],
            tried=list(dict.fromkeys(filter(None, diffs))),
            was_repeated=any(last.fate == "repeated" for last in self.state.rounds[-1:]),
        )

    def _tried(self, number: int, failed: tuple[str, ...]) -> Round:
        """A few failed cases first, which is all that most rewrites get to cost."""
        self._run(f"round-{number}-screen", number, failed)
        screen = self.trials.comparison(self._best_run, f"round-{number}-screen").rows
        if screen.wins <= screen.losses:
            return Round(fate="fixed_nothing")
        self._run(f"round-{number}", number, self.split.working)
        whole = self.trials.comparison(self._best_run, f"round-{number}")
        is_better = whole.rows.wins > whole.rows.losses and not whole.regression and not whole.incomplete
        return Round(
            fate="best" if is_better else "no_better", wins=whole.rows.wins, losses=whole.rows.losses
        )

    @property
    def _best_run(self) -> str:
        return f"round-{self.best}" if self.best else ORIGINAL

    @property
    def _state_path(self) -> Path:
        return self.trials.folder / "search.json"

    def _run(self, name: str, number: int | None, ids: tuple[str, ...]) -> None:
        self.trials.run(name, self.prompt_file(number) if number else None, ids, self.state.writer_cost)

    def _save(self) -> None:
        write_text(self._state_path, [self.state.model_dump_json(indent=2)])
