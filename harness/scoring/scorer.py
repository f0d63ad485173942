"""A row's stored replies become its Result. This calls nothing, so any plan can score them again."""

from dataclasses import replace
from statistics import fmean
from typing import Any

from harness.checks.scores import Scores
from harness.core.calls import Exchange, Failure, Reply, verdict_purpose
from harness.core.case import Case, roots_of
from harness.core.result import Answer, Finding, Result, Verdict
from harness.core.text import fold, shorten, typed_list
from harness.core.values import as_boolean, dig
from harness.plan.plan import Plan
from harness.scoring.answers import read_answer
from harness.scoring.grades import grade_row, weighed_credits
from harness.scoring.ground_truth import Compared, Comparer, LabelReadings, Roots, given_in
from harness.scoring.recorded import PlatformShape, recorded_outcome
from harness.verdicts.judgement import Judgement, judgement, row_judgement
from harness.verdicts.questions import Questions, RowQuestions
from harness.verdicts.shape import VerdictShape

_L1_CODES = {"format_compliance": "FORMAT_ERROR", "field_completeness": "MISSING_FIELD"}
_NO_CODE = ("", "none", "null", "n/a", "ok", "pass", "no_error", "-", "无")
_NEVER_JUDGED = Finding("NO_VERDICT", "evaluator_failed", {"message": "this run had no evaluator."})
_NOT_ASKED = Finding(
    "NO_VERDICT", "evaluator_failed", {"message": "this run's evaluator was asked otherwise."}
)


class Scorer:
    def __init__(
        self, plan: Plan, made_by: Plan | None = None, readings: LabelReadings | None = None
    ) -> None:
        """`made_by` is the plan that the run was made with, where that is another."""
        self._plan = plan
        self._made_by = made_by or plan
        shape = VerdictShape if self._made_by.has_answers else PlatformShape
        self._questions = Questions(plan, shape)
        self._older_questions = Questions(made_by, shape) if made_by and made_by.has_verdicts else None
        self._judges = [judge.name for judge in self._made_by.judges]
        self._comparer = Comparer(plan, readings or LabelReadings())

    def score(self, case: Case, repeat: int, exchange: Exchange) -> Result:
        turns = self._turns(case, exchange)
        if failure := next((turn for turn in turns if isinstance(turn, Failure)), None):
            finding = Finding(failure.code, "agent_failed", {"message": failure.message})
            return Result(case, repeat, "agent_error", findings=(finding,))
        replies = [turn for turn in turns if isinstance(turn, Reply)]
        answer = read_answer(replies, self._plan.settings.output.format) if replies else None
        judged = self._judgement(case, exchange, answer)
        if self._made_by.calls_agent and not is_answer_whole(self._made_by, case, exchange):
            answer = None
        if self._made_by.has_answers and not answer and judged and judged.findings and exchange.tool_turn:
            return Result(case, repeat, "evaluator_error", findings=judged.findings)
        if judged is None or (self._made_by.has_answers and not answer):
            return Result(case, repeat, "pending", answer)
        scores = (
            replace(self._plan.scores, outcomes=exchange.scores) if exchange.scores else self._plan.scores
        )
        return self._result(case, repeat, answer, judged, scores)

    def given(self, case: Case, exchange: Exchange) -> Roots | None:
        """A row's output and verdict, with no Check computed. None where it has neither."""
        turns = self._turns(case, exchange)
        if len(replies := [turn for turn in turns if isinstance(turn, Reply)]) < len(turns):
            return None
        answer = read_answer(replies, self._plan.settings.output.format) if replies else None
        reads_verdict = any(field.root == "verdict" for key in self._plan.comparisons for field in key)
        judged = self._judgement(case, exchange, answer) if reads_verdict else None
        verdict = judged.verdict if judged else None
        return given_in(answer, verdict) if answer or verdict else None

    def by_code(self, case: Case, answer: Answer) -> Result:
        return self._result(case, 0, answer, Judgement(), None)

    def _turns(self, case: Case, exchange: Exchange) -> tuple[Reply | Failure, ...]:
        if self._made_by.calls_agent:
            return exchange.agent
        if self._made_by.has_answers:
            outcome = recorded_outcome(self._made_by, "agent", case)
            return (outcome,) if outcome else ()
        # With verdicts alone, a row that the platform could not run was never answered.
        outcome = recorded_outcome(self._made_by, "evaluator", case)
        return (outcome,) if isinstance(outcome, Failure) else ()

    def _judgement(self, case: Case, exchange: Exchange, answer: Answer | None) -> Judgement | None:
        """None where the evaluator is yet to be asked."""
        if not self._plan.has_verdicts:
            return Judgement()
        if not self._made_by.has_verdicts:
            return Judgement(findings=(_NEVER_JUDGED,))
        judged = self._judged(self._questions.of(case, answer), case, exchange, answer)
        if (judged and not judged.findings) or not self._older_questions:
            return judged
        if not (older := self._judged(self._older_questions.of(case, answer), case, exchange, answer)):
            return None
        # The row stays unmeasured, but the fields that both plans ask for still count.
        return replace(judged or Judgement(findings=(_NOT_ASKED,)), verdict=older.verdict)

    def _judged(
        self, questions: RowQuestions, case: Case, exchange: Exchange, answer: Answer | None
    ) -> Judgement | None:
        if recorded := recorded_outcome(self._made_by, "evaluator", case):
            shape = questions.whole.shape
            if shape.is_empty and (shape.skipped or self._plan.prompt.checklists):
                return Judgement()
            return judgement((recorded,), shape, answer, is_final=True)
        failed_turns = tuple(turn for turn in exchange.tool_turn if isinstance(turn, Failure))
        if answer and (exchange.verdicts or not failed_turns):
            return row_judgement(questions, self._judges, exchange.verdicts, answer)
        failures = exchange.verdicts.get(verdict_purpose()) or failed_turns
        return judgement(failures, questions.whole.shape, answer, is_final=True) if failures else None

    def _result(
        self, case: Case, repeat: int, answer: Answer | None, judged: Judgement, scores: Scores | None
    ) -> Result:
        verdict = judged.verdict
        graded, skipped = grade_row(self._plan.prompt, case, answer, verdict, scores)
        compared = self._comparer.compare(roots_of(case) | given_in(answer, verdict), skipped)
        l1, l1_findings = self._l1(answer, verdict, compared)
        findings = [*l1_findings, *compared.findings, *(m.finding for m in graded.values() if m.finding)]
        result = Result(
            case,
            repeat,
            "evaluator_error",
            answer,
            is_well_formed=l1.get("format_compliance"),
            is_complete=l1.get("field_completeness"),
            verdict=verdict,
            verdicts=judged.verdicts,
            unreadable=judged.unreadable,
            grades={name: each.grade for name, each in graded.items()},
            skipped=skipped,
            pairs=compared.pairs,
            credits=tuple(compared.credits),
            findings=_once_each([*judged.findings, *findings]),
        )
        if judged.findings or any(finding.kind == "check_stopped" for finding in findings):
            return result
        credits = [(credit, 1.0) for _, credit in compared.credits]
        credits += weighed_credits(self._plan.prompt, result.grades)
        return self._decided(result, credits, fails_l1=bool(l1_findings))

    def _l1(
        self, answer: Answer | None, verdict: Verdict | None, compared: Compared
    ) -> tuple[dict[str, bool | None], list[Finding]]:
        holds: dict[str, bool | None] = {}
        findings = []
        if answer:
            lacks_field = any(field.root == "output" for field in compared.missing.values())
            holds = {"format_compliance": not answer.format_fault, "field_completeness": not lacks_field}
            if answer.format_fault:
                findings.append(Finding("FORMAT_ERROR", "format", {"fault": answer.format_fault}))
        for measure, path in self._plan.l1_paths.items() if verdict else ():
            holds[measure] = as_boolean(dig(verdict and verdict.fields, path))
            if holds[measure] is False:
                findings.append(Finding(_L1_CODES[measure], "noted_l1", {"field": ".".join(path)}))
        was_read = not findings or (answer and answer.output is not None)
        if was_read:
            findings += [
                Finding("MISSING_FIELD", "missing_field", {"field": name}) for name in compared.missing
            ]
        return holds, findings

    def _decided(self, result: Result, credits: list[tuple[float, float]], *, fails_l1: bool) -> Result:
        """Code decides. The evaluator's codes only explain, unless the prompt gives code nothing to apply."""
        prompt, least = self._plan.prompt, self._plan.settings.pass_score
        findings = list(result.findings)
        explanations = self._explanations(result)
        has_failed = bool(findings or (explanations and not prompt.parts))
        score = fmean(*zip(*credits, strict=True)) if credits else float(not has_failed)
        if least is not None:
            is_low = score < least - 1e-9
            findings += (
                [Finding("LOW_SCORE", "low_score", {"score": score, "least": least})] if is_low else []
            )
            has_failed = is_low or fails_l1
        if not has_failed:
            return replace(result, status="passed", findings=(), score=score)
        return replace(result, status="failed", findings=(*findings, *explanations), score=score)

    def _explanations(self, result: Result) -> list[Finding]:
        fields = result.verdict.fields if result.verdict else {}
        reason = fields.get("reason")
        facts = {"reason": reason if isinstance(reason, str) else ""}
        codes = _codes(fields.get(self._plan.prompt.settings.errors))
        new = (code for code in codes if code not in result.errors and not self._is_disproved(code, result))
        return [Finding(code, "evaluator_code", facts) for code in new]

    def _is_disproved(self, code: str, result: Result) -> bool:
        """Whether the code is that of Checks alone, all of which this row passed."""
        rules = [rule for rule in self._plan.prompt.rules if fold(rule.error) == fold(code)]
        return bool(rules) and all(
            rule.check and rule.name in result.grades and result.grades[rule.name].passed for rule in rules
        )


def is_answer_whole(plan: Plan, case: Case, exchange: Exchange) -> bool:
    """A dialogue that broke off is no answer: its last turn is not the one to score."""
    turns = exchange.agent
    if turns and isinstance(turns[-1], Reply) and turns[-1].stop == "too_many_steps":
        return True
    if case.turns:
        return len(turns) >= len(case.turns)
    if plan.leads_dialogue and exchange.tool_turn:
        has_ended = isinstance(last := exchange.tool_turn[-1], Reply) and not last.tool_calls
        return has_ended or bool(exchange.verdicts) or len(turns) >= plan.prompt.settings.max_calls
    return True


def _codes(given: Any) -> list[str]:
    listed = typed_list(given) if isinstance(given, str) else given if isinstance(given, list) else []
    named = [code.get("code") or code.get("type") if isinstance(code, dict) else code for code in listed]
    codes = [shorten(code, 60) for code in named if isinstance(code, str) and fold(code) not in _NO_CODE]
    return list(dict.fromkeys(codes))


def _once_each(findings: list[Finding]) -> tuple[Finding, ...]:
    """Two measures over one list find the same extra item."""
    return tuple({repr(finding): finding for finding in findings}.values())
