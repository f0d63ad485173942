"""What each command prints: one JSON document, or text for people."""

import json
import sys
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from harness import api
from harness.core.errors import Fault, Faults
from harness.core.language import msg, speak, spoken, translated
from harness.report.progress import print_errors, print_warnings
from harness.report.text import as_argument, dollars, printable
from harness.report.words import load_words

if TYPE_CHECKING:
    from pydantic import BaseModel
    from rich.console import Console

    from harness.core.templates import Templates
    from harness.features.compare.comparison import Comparison
    from harness.features.experiments.leaderboard import Leaderboard
    from harness.features.workspace.workspace import Checked, Workspace
    from harness.plan.plan import Plan
    from harness.report.blocks import Block

_LONGEST_CASE = 2000
_WIDTH_OF_A_LOG = 120
_WHY_THAT_SHAPE = {
    "plan": msg(", by dataset.sets"),
    "list": msg(", as a cell is a JSON list"),
    "separators": msg(", as at least half of its cells have a separator"),
    "answers": msg(", as most answers are lists"),
    "default": "",
}


class Views:
    def __init__(self, as_json: bool) -> None:
        self._as_json = as_json
        self.exit_code = 0

    def workspace(self, made: "Workspace") -> None:
        if self._as_json:
            return _dump(made.model_dump())
        kept = msg(", and kept {n} that were there", len(made.kept)) if made.kept else ""
        enter = "" if made.folder == "." else f"  cd {as_argument(made.folder)}\n"
        self._say(msg("Wrote {n} files in {folder}{kept}. Next:\n", len(made.created), made.folder, kept))
        return self._say(f"{enter}  harness run plans/quickstart.md")

    def checked(self, found: "Checked") -> None:
        self.exit_code = found.exit_code
        print_warnings(found.warnings)
        print_errors(found.errors)
        if self._as_json:
            _dump(found.model_dump(mode="json"))
            return
        for column in found.columns:
            use = msg("the agent gets it") if column.reaches_agent else msg("kept from the agent")
            self._say(
                msg("Column {column} -> {key}: {use}.", " ".join(column.column.split()), column.key, use)
            )
        if (estimate := found.estimate) and (first := found.first_case):
            self._say(
                msg("No faults in {cases:,} cases. Of case {id}, the agent gets:\n", estimate.cases, first.id)
            )
            self._say(json.dumps(first.input, ensure_ascii=False, indent=2)[:_LONGEST_CASE] + "\n")
            for each in found.shapes:
                why = _WHY_THAT_SHAPE[each.decided_by]
                shape = msg("a set of labels") if each.shape == "set" else msg("one class or value")
                self._say(msg("{field} is {shape}{why}.", each.field, shape, why))
            if found.variants > 1:
                self._say(msg("The matrix has {variants} variants. Together:", found.variants))
            for role, forecast in ((msg("Agent"), estimate.agent), (msg("Evaluator"), estimate.evaluator)):
                cost = (
                    msg(", roughly {cost}", dollars(forecast.cost, load_words("en"))) if forecast.cost else ""
                )
                price = msg(", price unknown") if forecast.cost is None else cost
                self._say(msg("{role}: {calls:,} calls{price}.", role, forecast.calls, price))

    def run(self, finished: "api.Run") -> None:
        from harness.report.blocks import TERMINAL

        self.exit_code, report, compared = finished.exit_code, finished._report, finished.comparison
        board = finished.leaderboard
        if report.summary.stopped and spoken() != report.plan.language:
            print_errors([Fault(where="", message=report.summary.stopped)])
        if not self._as_json:
            self._draw(
                _ranking(board, report.plan) if board else report.blocks(TERMINAL), report.plan.language
            )
            return self._draw_comparison(compared, None) if compared else None
        if report.summary.outcome == "incomplete":
            said = board.notes if board else filter(None, [report.headline, report.summary.how_to_resume])
            self._say("\n  ".join(said))
        document = (board or report.summary).model_dump(mode="json")
        return _dump(document | ({"comparison": compared.model_dump()} if compared else {}))

    def rewritten(self, finished: "api.Run") -> None:
        print_warnings(finished.warnings)
        self.run(finished)

    def exchanges(self, finished: "api.Run") -> None:
        from harness.api.reports import rows_of
        from harness.report.sections.listings import exchange, system_prompts

        board = finished.leaderboard
        for folder in [Path(each.folder) for each in board.variants] if board else [finished.folder]:
            if board:
                self._say(f"\n{folder.name}")
            self._draw(system_prompts(plan_of(folder)))
            for row in rows_of(folder, None, with_passed=True):
                self._draw(exchange(row))

    def comparison(self, compared: "Comparison", out: Path | None) -> None:
        self.exit_code = compared.exit_code
        _dump(compared.model_dump()) if self._as_json else self._draw_comparison(compared, out)

    def leaderboard(self, board: "Leaderboard", last_run: Path) -> None:
        self.exit_code, plan = board.exit_code, plan_of(last_run)
        self.blocks(board, _ranking(board, plan), plan)

    def rows(self, run: Path, case_id: str | None) -> None:
        from harness.api.reports import rows_of
        from harness.report.sections.listings import exchange, failed_rows

        if self._as_json:
            _dump({"rows": api.show(run, case_id)})
        elif case_id is None:
            self._draw(failed_rows(rows_of(run, None)))
        else:
            self._draw(block for row in rows_of(run, case_id) for block in exchange(row))

    def history(self, plan: Path | None) -> None:
        from harness.features.history import runs_and_summaries
        from harness.plan.source import language_of
        from harness.report.sections.listings import latest_runs, runs, unfinished_runs

        found = runs_and_summaries(plan, faults := Faults())
        summaries = [summary for _, summary in found]
        languages = {language_of(Path(each)) for each in [run.plan for run, _ in found] or [plan or ""]}
        speak(languages.pop() if len(languages) == 1 else "en")
        print_warnings(faults.warnings)
        if self._as_json:
            _dump(
                {
                    "runs": [
                        s.model_dump(mode="json") | {"plan_path": run.plan_path, "resume": s.how_to_resume}
                        for run, s in found
                    ]
                }
            )
        elif not found:
            self._say(msg("There is no run under reports/ yet."))
        else:
            self._draw([*(runs(summaries) if plan else latest_runs(found)), *unfinished_runs(summaries)])

    def prompt(self, text: str) -> None:
        _dump({"prompt": text}) if self._as_json else print(text)

    def blocks(self, found: "BaseModel", blocks: Iterable["Block"], plan: "Plan") -> None:
        print(found.model_dump_json(indent=2)) if self._as_json else self._draw(blocks, plan.language)

    def worded(self, found: "BaseModel", say: "Templates", template: str) -> None:
        """By a feature's own template, after its warnings."""
        fields = dict(found)
        print_warnings([*fields["warnings"], *fields.get("problems", ())])
        print(found.model_dump_json(indent=2) if self._as_json else printable(say.spoken(template, **fields)))

    def _draw_comparison(self, compared: "Comparison", out: Path | None) -> None:
        from harness.features.compare.section import ComparisonSection

        plan = plan_of(Path(compared.b))
        self._draw(ComparisonSection(plan, compared, out or Path(compared.b)).blocks(), plan.language)

    def _draw(self, blocks: Iterable["Block"], language: str = "en") -> None:
        from harness.report.render.terminal import Terminal

        Terminal(self._console, load_words(language)).draw(blocks)

    def _say(self, text: str) -> None:
        self._console.out(printable(translated(text)), highlight=False)

    @cached_property
    def _console(self) -> "Console":
        from rich.console import Console

        stream = sys.stderr if self._as_json else sys.stdout
        return Console(file=stream, width=None if stream.isatty() else _WIDTH_OF_A_LOG)


def _ranking(board: "Leaderboard", plan: "Plan") -> list["Block"]:
    from harness.features.experiments.section import LeaderboardSection

    return LeaderboardSection(plan, board).blocks()


def plan_of(run: Path) -> "Plan":
    from harness.store.results import stored_plan
    from harness.store.runs import locate
    from harness.store.store import Store

    with Store.open(locate(run, with_debug=False)) as store:
        return stored_plan(store)


def _dump(document: Any) -> None:
    print(json.dumps(document, ensure_ascii=False, indent=2))
