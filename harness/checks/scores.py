"""What a Check cannot work out itself: the results of the plan's functions, and of its embedder.

They are looked up in the row's journal. One that is not there names the call that would give it.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from harness.checks.functions import CaseAtFault, Unmeasurable
from harness.core.calls import Failure, Purpose, Reply, ScorerCall
from harness.core.language import msg

NOT_COMPUTED = "NOT_COMPUTED"


@dataclass(frozen=True)
class Scores:
    outcomes: Mapping[Purpose, Reply | Failure] = field(default_factory=dict)
    code: str = ""
    """The hash of the plan's file of functions."""
    embedder: str = ""
    """The hash of its embedder. Empty where it has none."""
    plan: str = "PLAN"

    def of_function(self, name: str, /, *arguments: Any, **keywords: Any) -> Any:
        return self._result(ScorerCall("function", self.code, name, _json([name, arguments, keywords])))

    def of_embedder(self, texts: list[str]) -> Any:
        if not self.embedder:  # a dataset alone must start no download, and no paid call
            raise CaseAtFault(
                msg("a case's own Check may call similarity() only if the plan names an `embedder`")
            )
        return self._result(ScorerCall("embedder", self.embedder, "similarity", _json(texts)))

    def _result(self, call: ScorerCall) -> Any:
        outcome = self.outcomes.get(call.purpose)
        if isinstance(outcome, Reply):
            return json.loads(outcome.text)
        if outcome:
            raise Unmeasurable(f"{call.name}() failed: {outcome.message}", "SCORER_FAILED", call)
        raise Unmeasurable(
            msg(
                "this run holds no result of {name}() for this row. To compute it: "
                "harness report RUN --plan {plan}",
                call.name,
                self.plan,
            ),
            NOT_COMPUTED,
            call,
        )


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=_listed)


def _listed(values: Any) -> list[Any]:
    """A set's order differs from one process to the next, and would change the call's hash."""
    return sorted(values, key=repr) if isinstance(values, set) else list(values)
