"""Asks the assistant, once for each state of a run's results. The words are in templates/."""

from functools import partial
from typing import Any

import jinja2

from harness.analysis.explanation.claims import SCHEMA, Verifier, known_codes, proposals
from harness.analysis.explanation.dossier import Dossier
from harness.analysis.explanation.explanation import Explanation
from harness.core.calls import Failure
from harness.core.errors import RunStopped
from harness.core.result import Result
from harness.core.strict_json import to_json
from harness.core.text import digest, well_formed
from harness.models.chat import ChatRequest, UserMessage
from harness.plan.plan import Plan
from harness.run.errands import Errand, run_errand
from harness.store.results import Results
from harness.store.store import Store

_NOTE = "explanations"
_TRIES = 3


def kept_explanations(store: Store) -> list[Explanation]:
    return [Explanation.model_validate(each) for each in (store.note(_NOTE) or {}).values()]


def explain_failures(store: Store, plan: Plan, results: Results, dossier: Dossier, *, asking: Plan) -> None:
    """Keeps what the assistant of `asking` says. Raises BadInput before any call, and RunStopped."""

    def results_of(case_id: str) -> list[Result]:
        stored = store.case(case_id)
        return results.of(stored) if stored else []

    model, verifier = asking.connection("assistant").model or "", Verifier(plan, results_of)
    request = _request(plan, dossier)
    name = f"explain:{digest(model + request.fingerprint())}"
    # Replies that led nowhere are in the journal too, and would be replayed under the same variant.
    in_vain = store.note(name) or 0
    proposed = run_errand(asking, "assistant", store, partial(_ask, f"{name}:{in_vain}", request))
    if isinstance(proposed, str):
        store.keep_note(name, in_vain + 1)
        raise RunStopped(f"{model} gave no explanation: {proposed} The run and its reports are unchanged.")
    claims = {kind: verifier.kept(kind, listed) for kind, listed in proposed.items()}
    explanation = Explanation(
        model=model, results_hash=dossier.results_hash, dropped=verifier.dropped, **claims
    )
    store.keep_note(_NOTE, (store.note(_NOTE) or {}) | {dossier.results_hash: explanation.model_dump()})


async def _ask(variant: str, request: ChatRequest, errand: Errand) -> dict[str, list[Any]] | str:
    """The claims that it proposes, or why there are none."""
    call = errand.caller(variant)
    for _ in range(_TRIES):
        reply = await call("assistant", errand.service, request)
        if isinstance(reply, Failure):
            return reply.message.rstrip(".") + "."
        if (proposed := proposals(reply)) is not None:
            return proposed
        if reply.stop == "length":
            return "its reply was cut off at the token cap. Raise the cap in assistant.params."
        again = (*request.messages, reply, UserMessage(_say("again")))
        request = ChatRequest(request.system, again, schema=SCHEMA)
    return f"none of its {_TRIES} replies could be read. Try again, or set another assistant.model."


def _request(plan: Plan, dossier: Dossier) -> ChatRequest:
    data = {
        "goal": plan.goal,
        "rules": {rule.name: rule.requirement for rule in plan.prompt.rules},
        "known_codes": {code: plan.errors.get(code, "") for code in known_codes(plan)},
        "figures": dossier.figures,
        "failed_rows": dossier.rows,
        "agent_prompt": plan.agent_prompt and plan.agent_prompt.text,
    }
    system = _say("explain", language=plan.language, has_prompt=plan.agent_prompt is not None)
    return ChatRequest(system, (UserMessage(well_formed(to_json(data))),), schema=SCHEMA)


def _say(template: str, **names: Any) -> str:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("harness.analysis.explanation"),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    return templates.get_template(f"{template}.md").render(names).strip()
