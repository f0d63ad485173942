"""What each command prints: one JSON document, or text for people."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rich.console import Console
from rich.text import Text

from harness import api
from harness.report.progress import print_errors, print_warnings
from harness.report.text import dollars, printable
from harness.report.words import load_words

if TYPE_CHECKING:
    from harness.features.compare.comparison import Comparison
    from harness.features.workspace.workspace import Checked, Workspace
    from harness.report.summary import Summary

_LONGEST_CASE = 2000
_WIDTH_OF_A_LOG = 120


class Views:
    def __init__(self, as_json: bool) -> None:
        self._as_json = as_json
        stream = sys.stderr if as_json else sys.stdout
        self._console = Console(file=stream, width=None if stream.isatty() else _WIDTH_OF_A_LOG)
        self.exit_code = 0

    def workspace(self, made: "Workspace") -> None:
        if self._as_json:
            return _dump(made.model_dump())
        kept = f", and kept {len(made.kept)} that were there" if made.kept else ""
        enter = "" if made.folder == "." else f"  cd {_argument(made.folder)}\n"
        self._say(f"Wrote {len(made.created)} files in {made.folder}{kept}. Next:\n")
        return self._say(f"{enter}  harness run plans/quickstart.md")

    def checked(self, found: "Checked") -> None:
        self.exit_code = found.exit_code
        print_warnings(found.warnings)
        print_errors(found.errors)
        if self._as_json:
            _dump(found.model_dump(mode="json"))
        elif (estimate := found.estimate) and (first := found.first_case):
            self._say(f"No faults in {estimate.cases:,} cases. Of case {first.id}, the agent gets:\n")
            self._say(json.dumps(first.input, ensure_ascii=False, indent=2)[:_LONGEST_CASE] + "\n")
            for role, forecast in (("agent", estimate.agent), ("evaluator", estimate.evaluator)):
                cost = f", roughly {dollars(forecast.cost, load_words('en'))}" if forecast.cost else ""
                price = ", price unknown" if forecast.cost is None else cost
                self._say(f"{role.capitalize()}: {forecast.calls:,} calls{price}.")

    def run(self, finished: "api.Run") -> None:
        from harness.report.terminal import print_report

        self.exit_code = finished.exit_code
        document = finished.summary.model_dump(mode="json")
        if self._as_json:
            if finished.summary.outcome == "incomplete":
                self._say(
                    f"{finished._report.headline}\n  harness resume {_argument(finished.summary.folder)}"
                )
            compared = {"comparison": finished.comparison.model_dump()} if finished.comparison else {}
            return _dump(document | compared)
        print_report(finished._report, self._console)
        return self._print_comparison(finished.comparison, None) if finished.comparison else None

    def rewritten(self, finished: "api.Run") -> None:
        print_warnings(finished.warnings)
        self.run(finished)

    def exchanges(self, finished: "api.Run") -> None:
        from harness.api.reports import rows_of
        from harness.report.terminal import print_exchange

        plan = finished._report.plan
        prompts = {
            "agent": plan.agent_prompt.text if plan.agent_prompt else "",
            "evaluator": plan.prompt.text,
        }
        for role, text in prompts.items():
            if text and getattr(plan.settings, role).model and getattr(plan, f"calls_{role}"):
                self._console.rule(Text(f"System prompt: {role}", "bold"), align="left")
                self._say(f"{text.strip()}\n")
        for row in rows_of(finished, None, with_passed=True):
            print_exchange(plan, row.result, self._console)

    def comparison(self, compared: "Comparison", out: Path | None) -> None:
        self.exit_code = compared.exit_code
        _dump(compared.model_dump()) if self._as_json else self._print_comparison(compared, out)

    def rows(self, run: Path, case_id: str | None) -> None:
        from harness.api.reports import rows_of
        from harness.report.listings import print_failed_rows
        from harness.report.terminal import print_exchange

        if self._as_json:
            _dump({"rows": api.show(run, case_id)})
        elif case_id is None:
            print_failed_rows(rows_of(run, None), self._console)
        else:
            for row in rows_of(run, case_id):
                print_exchange(row.plan, row.result, self._console)

    def history(self, summaries: "list[Summary]", *, of_one_plan: bool) -> None:
        from harness.report.listings import print_agents, print_runs

        if self._as_json:
            _dump({"runs": [summary.model_dump(mode="json") for summary in summaries]})
        elif not summaries:
            self._say("There is no run under reports/ yet.")
        else:
            (print_runs if of_one_plan else print_agents)(summaries, self._console)

    def prompt(self, text: str) -> None:
        _dump({"prompt": text}) if self._as_json else print(text)

    def _print_comparison(self, compared: "Comparison", out: Path | None) -> None:
        from harness.features.compare.view import print_comparison
        from harness.store.results import stored_plan
        from harness.store.store import Store

        with Store.open(Path(compared.b)) as store:
            print_comparison(stored_plan(store), compared, out or store.folder, self._console)

    def _say(self, text: str) -> None:
        self._console.print(Text(printable(text)), soft_wrap=True)


def _dump(document: Any) -> None:
    print(json.dumps(document, ensure_ascii=False, indent=2))


def _argument(path: str) -> str:
    return f'"{path}"' if " " in path else path
