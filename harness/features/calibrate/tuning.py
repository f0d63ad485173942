"""Rewrites the evaluator's prompt from its disagreements with people, by the search that `improve` uses."""

import os
import re
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any, Literal

from pydantic import BaseModel

from harness.checks.syntax import Check
from harness.core.errors import BadInput, Fault, Faults
from harness.core.language import msg
from harness.core.text import normal_name, shorten, shown
from harness.core.values import split_path
from harness.features.calibrate.calibration import Labelled, kappa_of, labelled_rows
from harness.features.calibrate.reviews import Label, Labels, answer_hash
from harness.features.explain.failures import described
from harness.features.improve.search import Lead, SearchResult, Test, search
from harness.features.improve.trials import HELD_OUT_NEW, ORIGINAL, Split, search_folder, substance_of
from harness.features.improve.writer import raised_version, worded
from harness.metrics.paired import FEWEST_CASES, LEVEL, Discordance
from harness.plan.checklists import Checklist
from harness.plan.front_matter import beside, read_text, split_front_matter
from harness.plan.load import Overrides, load_plan, sound_plan
from harness.plan.plan import Plan
from harness.plan.prompts import EvaluatorPrompt
from harness.plan.rules import Rubric, Rule
from harness.plan.source import EDITION, PlanSource
from harness.run.connect import require_model
from harness.run.preflight import check_readiness
from harness.run.runner import called_roles
from harness.run.stored_plans import callable_plan
from harness.store import database
from harness.store.journal import Place
from harness.store.results import Results, stored_plan
from harness.store.runs import UNFINISHED_NAME
from harness.store.store import Store
from harness.verdicts.questions import Questions

_STEPS = 100
"""Gains count in hundredths of a scale, so a shift in the probabilities that is smaller is a tie."""
_MOST_DISAGREEMENTS = 30
_SEEN_AS = {
    "input": "input",
    "turns": "input",
    "ground_truth": "ground_truth",
    "calls": "steps",
    "answer": "answer",
}
_VERSION = re.compile(r"^version[ \t]*[:：].*", re.M)
_INCLUDED = re.compile(r"""(\{%[-+]?\s*(?:include|import|from|extends)\s*["'])([^"']+)""")


class Closeness(BaseModel, frozen=True):
    distance: float
    """From the label, on average, as a share of the scale."""
    agreement: float
    kappa: float | None


class CheckChange(BaseModel, frozen=True):
    a: Closeness
    b: Closeness


class LabelComparison(BaseModel, frozen=True):
    """How close two prompts come to people, on the labels for which both gave a verdict."""

    a: str
    b: str
    """Their runs' folders."""
    n: int
    wins: int
    losses: int
    """The cases on which B is closer, and further."""
    gain: float
    """By how much B is closer, on average over the cases, as a share of the scale."""
    p: float
    checks: dict[str, CheckChange]
    regression: bool
    causes: tuple[str, ...]
    """The checks on which B is significantly further, or has stopped telling answers apart."""
    incomplete: bool


class Tuning(SearchResult[LabelComparison], frozen=True):
    """What `harness calibrate --tune` finds, and `--json` prints."""

    format: Literal[1] = 1
    changed_labels: int = 0


def tuned(run: Store, target: Path, max_calls: int, overrides: Overrides, *, progress: bool) -> Tuning:
    """Raises BadInput before any call."""
    subject = _EvaluatorSubject(run, *_plans(run, overrides))
    found = search(subject, target, max_calls, progress=progress)
    return Tuning.model_validate(
        dict(found) | {"warnings": list(subject.warnings(target)) if found.improved else ()}
    )


def _plans(run: Store, overrides: Overrides) -> tuple[Plan, Plan]:
    """For judging, and for writing: the assistant took no part in the run, so it is today's."""
    faults, overrides = Faults(), overrides or {}
    stored = callable_plan(run, {k: v for k, v in overrides.items() if split_path(k)[:1] != ("assistant",)})
    if not stored.calls_evaluator:
        raise BadInput.at(
            shown(run.folder), "its verdicts are recorded, so there is no model to try a prompt on."
        )
    # The new prompt is for new runs, so it is tried in today's wording. Each call is counted as it is made.
    source = stored.source.model_copy(update={"edition": EDITION}).overridden(
        {"batch": False, "cluster": None}
    )
    judging = load_plan(source, faults)
    try:
        writing = sound_plan(source.path, source.overrides | dict(overrides))
    except BadInput:  # the plan may have moved, or be in the middle of an edit
        writing = load_plan(source.overridden(overrides), faults)
    faults.raise_errors()
    check_readiness(judging, called_roles(judging, with_agent=False), faults, for_run=True)
    require_model(writing, "assistant", faults)
    faults.raise_errors()
    return judging, writing


class _EvaluatorSubject:
    """Better is closer to people's labels, on the answers that the run stored."""

    command, role = "tune", "evaluator"

    def __init__(self, run: Store, plan: Plan, writer: Plan) -> None:
        """Raises BadInput."""
        self._run, self._labels, self.plan, self.writer = run, Labels(run), plan, writer
        self._cases = self._labelled(run)
        if (count := len(self._cases)) < 2 * FEWEST_CASES:
            problem = msg(
                "{count} labelled cases cannot show a gain: it takes at least {least}.",
                count,
                2 * FEWEST_CASES,
            )
            raise BadInput.at(shown(run.folder), "{problem} Draw rows to label with --sample 50.", problem)
        self.split = Split.of(rows[0].result.case for rows in self._cases.values())
        self.is_measured = run.plan_source.edition == EDITION
        self.file = normal_name(plan.prompt.file)
        self._whole = plan.source.files[self.file]
        self.text = split_front_matter(self._whole, self.file)[1].lstrip("\n")
        self._front = self._whole.removesuffix(self.text).strip() or "---\n---"
        names = (found[2] for found in _INCLUDED.finditer("\n".join(plan.source.files.values())))
        included = {name: text for name in names if (text := plan.source.files.get(beside(self.file, name)))}
        self.instructions = worded("tuner.md", plan=plan, included=included)
        labels = sorted(
            Label(case_id, row.result.repeat, row.name, row.human, answer_hash(row.result))
            for case_id, rows in self._cases.items()
            for row in rows
        )
        assistant = substance_of(writer.connection("assistant"), "assistant")
        self.folder = search_folder(self.command, plan, run.facts.dataset_hash, labels, assistant)
        self.calls_a_case = fmean(map(self._calls, self._cases.values()))

    def _calls(self, case: list[Labelled]) -> int:
        plan, result = self.plan, case[0].result
        questions = Questions(plan).of(result.case, result.answer)
        has_tool_turn = plan.has_tool_turn and not (
            plan.prompt.settings.arguments or questions.whole.shape.is_empty
        )
        repeats = len({row.result.repeat for row in case}) if plan.calls_agent else plan.settings.repeats
        return (len(questions.asked) * len(plan.judges) + has_tool_turn) * repeats

    def _labelled(self, run: Store) -> dict[str, list[Labelled]]:
        """By case. Where people have not settled their own disagreement, there is nothing to learn."""
        plan, cases = stored_plan(run), dict[str, list[Labelled]]()
        for row in labelled_rows(run, Results(run, plan), self._labels, plan.prompt):
            if len(row.people.votes) == 1:
                cases.setdefault(row.result.case.id, []).append(row)
        return cases

    def admitted(self, text: str) -> tuple[str, Sequence[str]]:
        faults = Faults()
        try:
            front, body = split_front_matter(text, self.file)
            new = load_plan(self.source(body.strip(), Path()), faults)
        except BadInput as bad:
            return text, [fault.message for fault in bad.faults]
        if new.source.files.keys() - self.plan.source.files.keys():  # nor may a fault quote from it
            return text, ["It includes a file that the old prompt does not."]
        own = split_front_matter(self._whole, self.file)[0].values
        broke = [
            f"It changes `{k}` in the front matter."
            for k, v in front.values.items()
            if k != "version" and own.get(k) != v
        ]
        broke += _changes(self.plan.prompt, new.prompt) if new.prompt.file else ()
        return body.strip(), [*broke, *(fault.message for fault in faults.errors)]

    def source(self, text: str, path: Path) -> PlanSource:
        """Under the old prompt's name, so that it finds the includes and lists that the run stored."""
        files = self.plan.source.files | {self.file: f"{self._next_front()}\n{text}\n"}
        return self.plan.source.model_copy(update={"files": files})

    def _next_front(self) -> str:
        line = raised_version(self.plan.prompt.settings.version)
        front, found = _VERSION.subn(lambda _: line, self._front, 1)
        return front if found else front.replace("\n", f"\n{line}\n", 1)

    def file_text(self, text: str, path: Path) -> str:
        def from_there(name: str) -> str:
            with suppress(ValueError):  # on another of Windows' drives
                return Path(os.path.relpath(self.plan.path(beside(self.file, name)), path.parent)).as_posix()
            return name

        front = self._next_front()
        if path.resolve().parent != self.plan.path(self.file).resolve().parent:
            if names := "|".join(map(re.escape, self.plan.prompt.settings.lists.values())):
                listed = re.compile(rf"""([:：]\s*["']?)({names})(?=["']?\s*[\n,}}#])""")
                front = listed.sub(lambda found: found[1] + from_there(found[2]), front)
            text = _INCLUDED.sub(lambda found: found[1] + from_there(found[2]), text)
        return f"{front}\n{text}\n"

    def warnings(self, written: Path) -> Iterator[Fault]:
        """Where the written file is not the prompt that was tested, or would undo an edit."""
        faults, old = Faults(), self.plan.path(self.file)
        of_agent = {
            k: v
            for k, v in self.plan.source.files.items()
            if k == normal_name(self.plan.settings.agent.prompt or "")
        }
        source = self.plan.source.model_copy(update={"files": of_agent}).overridden(
            {"evaluator.prompt": written}
        )
        with Store.open(self.folder / HELD_OUT_NEW) as tested:
            is_as_tested = load_plan(source, faults).prompt.hash == stored_plan(tested).prompt.hash
        if faults.errors or not is_as_tested:
            problem = faults.errors[0].message if faults.errors else msg("They have changed since the run.")
            advice = msg("copy the run's includes and word lists to where this prompt looks for them")
            yield Fault(where=shown(written), message=msg("{advice}. {problem}", advice, problem))
        with suppress(BadInput):
            if read_text(old) != self._whole:
                yield Fault(
                    where=shown(old),
                    message=msg("this was edited after the run. The new prompt lacks the edit."),
                )

    def begin(self, ids: Sequence[str], plan: Plan, folder: Path) -> None:
        """Only the working half takes the run's verdicts.

        If people labelled those that looked wrong, a noisy judge would beat them just by judging again.
        """
        run, has_verdicts, unfinished = (
            self._run,
            self.is_measured and folder.name == ORIGINAL,
            folder / UNFINISHED_NAME,
        )
        try:
            with Store(folder, database.create(unfinished)) as store:
                store.connection.execute("BEGIN")
                for position, stored in enumerate(filter(None, map(run.case, ids)), 1):
                    store.add_case(stored.case)
                    store.add_images({image.hash: run.image(image.hash) for image in stored.case.images})
                    for repeat in {row.result.repeat for row in self._cases[stored.case.id]}:
                        journal = run.journal(stored.position, repeat)
                        purposes = ("agent", *(journal.exchange.verdicts if has_verdicts else ()))
                        for entry in (entry for purpose in purposes for entry in journal.chain(purpose)):
                            store.append(Place(position, repeat), replace(entry, attempt=0, is_reused=True))
                store.keep_plan(plan.source)
                facts = {
                    "started": datetime.now().astimezone(),
                    "seconds": 0,
                    "cases": len(ids),
                    "stopped": None,
                }
                store.keep_facts(run.facts.model_copy(update=facts | {"answers_from": shown(run.folder)}))
                store.connection.execute("COMMIT")
        except sqlite3.OperationalError as error:
            raise database.explained(error, unfinished) from None
        unfinished.rename(folder / database.FILE_NAME)

    def is_incomplete(self, run: Store) -> bool:
        return self._lacks_verdicts(run, sum(map(len, self._labelled(run).values())))

    def _lacks_verdicts(self, run: Store, judged: int) -> bool:
        due = sum(len(self._cases[stored.case.id]) for stored in run.cases())
        return not judged or (due - judged) / due > self.plan.settings.max_unmeasured

    def failures(self, run: Store) -> Sequence[dict[str, Any]]:
        cases = ([row for row in rows if not row.agrees] for rows in self._labelled(run).values())
        furthest = sorted(filter(None, cases), key=lambda rows: -max(map(self._distance, rows)))
        return [self._shown(rows) for rows in furthest[:_MOST_DISAGREEMENTS]]

    def _shown(self, rows: list[Labelled]) -> dict[str, Any]:
        """Of one repeat, and only what the judge sees: a prompt cannot lean on the rest."""
        result, prompt = rows[0].result, self.plan.prompt
        seen = {
            key: value
            for key, value in described(result).items()
            if _SEEN_AS.get(key) in prompt.settings.sees
        }
        items = Questions(self.plan).of(result.case, result.answer).items
        disagreements = {}
        for row in (row for row in rows if row.result is result):
            said = bool if any(rule.name == row.name for rule in prompt.rules) else partial(round, ndigits=2)
            told = {
                "people": said(row.human),
                "evaluator": said(row.stated),
                "reason": shorten(row.disagreement.reason, 800),
            }
            if row.is_share and result.verdict:
                asked = (shorten(item, 200) for item in items.get(row.name, ())[:20])
                told["items"] = dict(zip(asked, result.verdict.fields[row.name], strict=False))
            disagreements[row.name] = told
        return {"id": result.case.id, **seen, "disagreements": disagreements}

    def lead(self, old: Store, new: Store) -> Lead:
        found = self._compared(old, new)
        return Lead(found.wins, found.losses, found.gain > 0, found.regression, found.incomplete)

    def test(self, old: Path, new: Path) -> Test[LabelComparison]:
        with Store.open(old) as a, Store.open(new) as b:
            found = self._compared(a, b)
        is_gain = found.gain > 0 and found.p <= LEVEL and not found.regression
        return Test(
            found, is_gain, found.incomplete, Discordance(found.wins, found.losses, found.n).detectable
        )

    def _compared(self, old: Store, new: Store) -> LabelComparison:
        a, b = (
            {(i, row.result.repeat, row.name): row for i, rows in self._labelled(run).items() for row in rows}
            for run in (old, new)
        )
        pairs = [_alike(a[key], b[key]) for key in a if key in b]
        gains, checks, causes = self._gains(pairs), {}, []
        for name in dict.fromkeys(x.name for x, _ in pairs):
            own = [pair for pair in pairs if pair[0].name == name]
            before, after = ([pair[side] for pair in own] for side in (0, 1))
            checks[name] = change = CheckChange(a=self._closeness(before), b=self._closeness(after))
            # One grade for all can be close to lopsided labels, and measures nothing.
            is_flat = len({round(row.value, 2) for row in after}) == 1 and change.b.agreement < 1
            own_gains = self._gains(own)
            if (sum(own_gains) < 0 and sign_flip_test(own_gains) <= LEVEL) or (
                is_flat and (change.a.kappa or 0) > 1e-9
            ):
                causes.append(name)
        return LabelComparison(
            a=shown(old.folder),
            b=shown(new.folder),
            n=len(gains),
            wins=sum(gain > 0 for gain in gains),
            losses=sum(gain < 0 for gain in gains),
            gain=fmean(gains or [0]) / _STEPS,
            p=sign_flip_test(gains),
            checks=checks,
            regression=bool(causes),
            causes=tuple(causes),
            incomplete=self._lacks_verdicts(new, len(pairs)),
        )

    def _gains(self, pairs: Sequence[tuple[Labelled, Labelled]]) -> list[int]:
        """One for each case, as its repeats and checks are not separate draws."""
        by_case: dict[str, list[float]] = {}
        for old, new in pairs:
            by_case.setdefault(old.result.case.id, []).append(self._distance(old) - self._distance(new))
        return [round(fmean(gains) * _STEPS) for gains in by_case.values()]

    def _distance(self, row: Labelled) -> float:
        low, high = self.plan.prompt.scales[row.name]
        return abs(row.value - row.human) / (high - low)

    def _closeness(self, rows: Sequence[Labelled]) -> Closeness:
        return Closeness(
            distance=fmean(map(self._distance, rows)),
            agreement=fmean(row.agrees for row in rows),
            kappa=kappa_of(rows),
        )


def _alike(old: Labelled, new: Labelled) -> tuple[Labelled, Labelled]:
    """A value is weighted by probability only where both are."""
    if all(row.result.verdict and row.name in row.result.verdict.expected for row in (old, new)):
        return old, new
    return old._replace(value=old.stated), new._replace(value=new.stated)


def sign_flip_test(gains: Sequence[int]) -> float:
    """The exact two-sided p of their sum, if each were as likely to be a loss of its size."""
    import numpy as np

    chances = np.ones(1)
    for size in filter(None, map(abs, gains)):
        chances = (np.pad(chances, (0, size)) + np.pad(chances, (size, 0))) / 2
    lesser = min(sum(gain for gain in gains if gain > 0), -sum(gain for gain in gains if gain < 0))
    return min(1.0, 2 * float(chances[: lesser + 1].sum()))


def _changes(old: EvaluatorPrompt, new: EvaluatorPrompt) -> Iterator[str]:
    before, after = _fixed_parts(old), _fixed_parts(new)
    for part in before | after:
        if part not in after or part not in before:
            yield f"It {'lacks' if part in before else 'adds'} {part}."
        else:
            yield from (
                f"It changes the {what} of {part}."
                for what, was in before[part].items()
                if after[part][what] != was
            )


def _fixed_parts(prompt: EvaluatorPrompt) -> dict[str, dict[str, Any]]:
    """What labels, metrics and code rely on."""
    parts: dict[str, dict[str, Any]] = {}

    def fix(kind: str, part: Rule | Rubric | Checklist, fixed: dict[str, Any]) -> None:
        named = (fixed | {"When": part.when, "Weight": part.weight}).items()
        parts[f'the {kind} "{part.name}"'] = {k: v.text if isinstance(v, Check) else v for k, v in named}

    for rule in prompt.rules:
        fix("rule", rule, {"Check": rule.check, "Pass": (rule.bound, rule.gives_credit), "Error": rule.error})
    for rubric in prompt.rubrics:
        fix("rubric", rubric, {"scale": rubric.scale, "Pass": rubric.pass_level})
    for each in prompt.checklists:
        given = {"Given": {tag: check.text for tag, check in each.given.items()}}
        fix("checklist", each, {"Items": each.items, "Pass": each.pass_share, "Ask": each.asks_each} | given)
    if prompt.output_schema:
        parts["the Output schema"] = {"fields": _without_prose(prompt.output_schema)}
    return parts


def _without_prose(schema: Any) -> Any:
    if isinstance(schema, list):
        return list(map(_without_prose, schema))
    if not isinstance(schema, dict):
        return schema
    # A field may itself be called `description`, and then has a schema where prose has a text.
    prose = [key for key in ("description", "title", "examples") if not isinstance(schema.get(key), dict)]
    return {key: _without_prose(value) for key, value in schema.items() if key not in prose}
