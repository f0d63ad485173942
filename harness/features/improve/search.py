"""Looks for a better prompt on the working half, then tests the best one on the held-out half."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from math import ceil
from pathlib import Path
from typing import Any, Generic, Literal, NamedTuple, Protocol, TypeVar

from pydantic import BaseModel, Field

from harness.core.errors import BadInput, Fault, RunStopped
from harness.core.language import joined, msg
from harness.core.text import shown, well_formed
from harness.features.improve.trials import HELD_OUT_NEW, HELD_OUT_OLD, ORIGINAL, Allowance, Split, Trials
from harness.features.improve.writer import Brief, diff_of, rewrite
from harness.models.providers import is_embedded
from harness.plan.plan import Plan
from harness.plan.source import PlanSource
from harness.report.files import write_text
from harness.report.progress import print_news
from harness.store import runs
from harness.store.database import sole_writer
from harness.store.store import Store

_SCREENED = 8
_SHOWN, _SHOWN_EMBEDDED = 12, 4
_MOST_BARREN_ROUNDS = 6
_SLACK = 1.05
"""For retries, which count too."""

Fate = Literal["best", "no_better", "fixed_nothing", "repeated", "no_prompt", "refused"]
_FATES = {
    "best": msg("best."),
    "no_better": msg("no better."),
    "fixed_nothing": msg("fixed nothing."),
    "repeated": msg("repeated."),
    "no_prompt": msg("no prompt."),
    "refused": msg("refused."),
}
Ending = Literal["no_failures", "no_progress", "calls"]
ComparisonT = TypeVar("ComparisonT")


class Round(BaseModel, frozen=True):
    fate: Fate
    wins: int = 0
    losses: int = 0
    """Against the best prompt before it, on the working half."""
    broke: tuple[str, ...] = Field(default=(), exclude_if=lambda broke: not broke)
    """Why it was refused."""


class Lead(NamedTuple):
    """Of a new prompt's run over an older one's, by cases."""

    wins: int
    losses: int
    is_ahead: bool
    has_regressed: bool
    is_incomplete: bool


class Test(NamedTuple, Generic[ComparisonT]):
    comparison: ComparisonT
    is_gain: bool
    is_incomplete: bool
    detectable: float | None


class Subject(Protocol[ComparisonT]):
    """A prompt that is rewritten: the agent's or the evaluator's."""

    command: str
    role: str
    plan: Plan
    writer: Plan
    """The plan whose assistant rewrites."""
    instructions: str
    """The writer's system prompt."""
    file: str
    text: str
    """Without its front matter."""
    split: Split
    folder: Path
    calls_a_case: float
    is_measured: bool
    """Whether the old prompt's results on the working half cost no call."""

    def admitted(self, text: str) -> tuple[str, Sequence[str]]:
        """A rewrite as it would be used, and what it changes that it may not."""

    def file_text(self, text: str, path: Path) -> str:
        """The prompt's next version, for a file at `path`."""

    def source(self, text: str, path: Path) -> PlanSource:
        """The plan with a rewrite, whose file is `path`."""

    def begin(self, ids: Sequence[str], plan: Plan, folder: Path) -> None:
        """Stores a run of these cases, and calls nothing. Raises RunStopped."""

    def is_incomplete(self, run: Store) -> bool: ...

    def failures(self, run: Store) -> Sequence[dict[str, Any]]:
        """For the writer to read, each with its case's `id`."""

    def lead(self, old: Store, new: Store) -> Lead: ...

    def test(self, old: Path, new: Path) -> Test[ComparisonT]: ...


class SearchResult(BaseModel, Generic[ComparisonT], frozen=True):
    improved: bool
    out: str | None
    """The new prompt. None unless it improved."""
    diff: str
    held_out: tuple[str, ...]
    held_out_uses: int
    """The workspace's searches that have tested a prompt on these cases, this one among them if it did."""
    comparison: ComparisonT | None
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
    warnings: tuple[Fault, ...] = ()

    @property
    def exit_code(self) -> int:
        return 3 if self.stopped else int(not self.improved)


def search(
    subject: Subject[ComparisonT], target: Path, max_calls: int, *, progress: bool
) -> SearchResult[ComparisonT]:
    """Writes `target` if a rewrite wins on the held-out cases. Raises BadInput before any call."""
    split, folder = subject.split, subject.folder
    least = 0 if subject.is_measured else ceil(subject.calls_a_case * len(split.working))
    least += _calls_to_finish(subject.calls_a_case, split)
    if not folder.exists() and max_calls < least:
        raise BadInput.at(
            "--max-calls", "one rewrite and its test take about {least} calls. Allow as many.", least
        )
    with sole_writer(runs.new_folder(subject.plan.name, folder)):
        allowance, trials = Allowance(folder / "calls", max_calls), Trials(folder, subject.role == "agent")
        running = Search(subject, trials, allowance, print_news if progress else lambda _: None)
        with allowance.counting():
            test, stopped = running.outcome()
    improved = bool(test and test.is_gain and not stopped)
    if improved:
        running.write_best(target)
    return SearchResult(
        improved=improved,
        out=shown(target) if improved else None,
        diff=diff_of(subject.text, running.best_text, (subject.file, shown(target))) if improved else "",
        held_out=split.held_out,
        held_out_uses=split.uses(subject.command),
        comparison=test.comparison if test else None,
        detectable=test.detectable if test else split.detectable,
        rounds=tuple(running.state.rounds),
        ending=running.state.ending,
        calls=allowance.used,
        folder=shown(folder),
        stopped=stopped,
    )


def _calls_to_finish(calls_a_case: float, split: Split) -> int:
    """One more round, and the test of both prompts."""
    cases = min(_SCREENED, len(split.working)) + len(split.working) + 2 * len(split.held_out)
    return 1 + ceil(cases * calls_a_case * _SLACK)


class _State(BaseModel):
    rounds: list[Round] = []
    texts: list[str] = []
    """Each round's prompt."""
    is_in_a_round: bool = False
    ending: Ending | None = None
    """Once there is one and a best prompt, the held-out cases are spent on that prompt."""
    writer_cost: float = 0


@dataclass
class Search(Generic[ComparisonT]):
    subject: Subject[ComparisonT]
    trials: Trials
    allowance: Allowance
    tell: Callable[[str], None]
    state: _State = field(init=False)

    def __post_init__(self) -> None:
        path = self._state_path
        self.state = _State.model_validate_json(path.read_bytes()) if path.exists() else _State()

    @property
    def best(self) -> int:
        """The number of its round, or 0 for the old prompt."""
        return max((n for n, each in enumerate(self.state.rounds, 1) if each.fate == "best"), default=0)

    @property
    def best_text(self) -> str:
        return self.state.texts[self.best - 1] if self.best else self.subject.text

    def outcome(self) -> tuple[Test[ComparisonT] | None, str | None]:
        """The held-out test, if a prompt was worth it, and why the search is unfinished."""
        try:
            if not (self.state.ending and self.best):
                self._measure_the_original()
                self._search()
            if not self.best:
                return None, None
            held_out = self.subject.split.held_out
            self.tell(
                msg(
                    "Testing round {best} and the old prompt on {n} held-out cases.", self.best, len(held_out)
                )
            )
            self._run(HELD_OUT_OLD, held_out)
            self._run(HELD_OUT_NEW, held_out, self.best, self.best_text)
        except RunStopped as stopped:
            return None, str(stopped)
        except OSError as error:
            return None, msg("the search cannot be stored: {cause}.", error.strerror)
        test = self.subject.test(self.trials.folder / HELD_OUT_OLD, self.trials.folder / HELD_OUT_NEW)
        return test, msg("too many held-out rows could not be measured.") if test.is_incomplete else None

    def write_best(self, target: Path) -> None:
        try:
            with target.open("xb") as file:
                file.write(self.subject.file_text(self.best_text, target).encode())
        except OSError as error:
            kept = shown(self._prompt_file(self.best))
            raise RunStopped(
                msg("{target} cannot be written: {cause}. It is {kept}.", shown(target), error.strerror, kept)
            ) from None

    def _measure_the_original(self) -> None:
        if self.state.rounds or self.state.is_in_a_round:
            return
        if not self.subject.is_measured:
            self.tell(msg("Running the old prompt on {n} cases.", len(self.subject.split.working)))
        self._run(ORIGINAL, self.subject.split.working)
        with self.trials.store(ORIGINAL) as run:
            if self.subject.is_incomplete(run):
                show = f"harness show {run.folder.as_posix()}"
                raise RunStopped(msg("too many rows could not be measured. `{show}` gives the causes.", show))

    def _search(self) -> None:
        failed = self._failures()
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
            fate = joined(" ", [_FATES[outcome.fate], *outcome.broke[:1]])
            self.tell(
                msg("Round {number}: {problem} {used} calls so far.", number, fate, self.allowance.used)
            )
            if outcome.fate == "best":
                failed = self._failures()
        self._save()

    def _ends(self, *, has_failures: bool) -> bool:
        measured = self.trials.calls(ORIGINAL) / len(self.subject.split.working)
        needed = _calls_to_finish(max(measured, self.subject.calls_a_case), self.subject.split)
        reasons: dict[Ending, bool] = {
            "no_failures": not has_failures,
            "no_progress": len(self.state.rounds) - self.best >= _MOST_BARREN_ROUNDS,
            "calls": self.allowance.left < needed,
        }
        self.state.ending = next((ending for ending, holds in reasons.items() if holds), None)
        return self.state.ending is not None

    def _round(self, number: int, failed: list[dict[str, Any]]) -> tuple[str, float, Round]:
        subject, budget = self.subject, self.subject.plan.settings.budget
        if number > 1:  # so that the writer does not meet the same rows each time
            random.Random(number).shuffle(failed)
        if budget is not None and self.trials.spent() + self.state.writer_cost >= budget:
            raise RunStopped(msg("the budget of ${budget:g} is spent. Raise `budget` in the plan.", budget))
        with self.trials.store(ORIGINAL) as journal:
            written = rewrite(subject.writer, journal, number, self._brief(failed))
        if not written.text:
            return "", written.cost, Round(fate="no_prompt")
        text, broke = subject.admitted(well_formed(written.text))
        if broke:
            return "", written.cost, Round(fate="refused", broke=tuple(broke))
        if text in (subject.text.strip(), *self.state.texts):
            return text, written.cost, Round(fate="repeated")
        write_text(self._prompt_file(number), [subject.file_text(text, self._prompt_file(number))])
        return text, written.cost, self._tried(number, text, [row["id"] for row in failed[:_SCREENED]])

    def _brief(self, failed: list[dict[str, Any]]) -> Brief:
        is_small = is_embedded(self.subject.writer.connection("assistant"))
        diffs = (diff_of(self.best_text, text, context=0) for text in self.state.texts[self.best :] if text)
        last = self.state.rounds[-1] if self.state.rounds else None
        return Brief(
            role=self.subject.role,
            system=self.subject.instructions,
            prompt=self.best_text,
            rows=failed[: _SHOWN_EMBEDDED if is_small else _SHOWN],
            tried=list(dict.fromkeys(filter(None, diffs))),
            was_repeated=bool(last and last.fate == "repeated"),
            broke=last.broke if last else (),
        )

    def _tried(self, number: int, text: str, failed: Sequence[str]) -> Round:
        """A few failed cases first, which is all that most rewrites get to cost."""
        self._run(f"round-{number}-screen", failed, number, text)
        if not self._lead_of(f"round-{number}-screen").is_ahead:
            return Round(fate="fixed_nothing")
        self._run(f"round-{number}", self.subject.split.working, number, text)
        whole = self._lead_of(f"round-{number}")
        is_better = whole.is_ahead and not (whole.has_regressed or whole.is_incomplete)
        return Round(fate="best" if is_better else "no_better", wins=whole.wins, losses=whole.losses)

    def _best_run(self) -> Store:
        return self.trials.store(f"round-{self.best}" if self.best else ORIGINAL)

    def _failures(self) -> Sequence[dict[str, Any]]:
        with self._best_run() as run:
            return self.subject.failures(run)

    def _lead_of(self, name: str) -> Lead:
        with self._best_run() as old, self.trials.store(name) as new:
            return self.subject.lead(old, new)

    def _prompt_file(self, number: int) -> Path:
        return self.trials.folder / f"round-{number}.md"

    @property
    def _state_path(self) -> Path:
        return self.trials.folder / "search.json"

    def _run(self, name: str, ids: Sequence[str], number: int = 0, text: str = "") -> None:
        subject = self.subject
        source = subject.source(text, self._prompt_file(number)) if number else subject.plan.source
        self.trials.run(name, source, partial(subject.begin, ids), self.state.writer_cost)

    def _save(self) -> None:
        write_text(self._state_path, [self.state.model_dump_json(indent=2)])
