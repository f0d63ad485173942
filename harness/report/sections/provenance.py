"""What was run, at what cost, and where its reports are."""

from collections.abc import Iterator
from typing import Any

from harness.core.text import shown
from harness.plan.plan import ROLES, Plan, Role
from harness.report.blocks import (
    TERMINAL,
    Block,
    Group,
    Table,
    Text,
)
from harness.report.section import Report, Section
from harness.report.summary import (
    Party,
    Provenance,
    Spending,
    Summary,
    UsageSummary,
)
from harness.report.text import dollars, number
from harness.report.words import Words
from harness.store.store import RoleUsage, RunFacts


class Origin(Section):
    part = "provenance"

    def summary(self, facts: RunFacts) -> dict[str, Any]:
        costs = [role.cost for role in (facts.agent, facts.evaluator) if role.calls]
        has_calls = costs or facts.agent.reused or facts.evaluator.reused
        return {
            "plan": self.plan.name,
            "started": facts.started,
            "seconds": facts.seconds,
            "stopped": facts.stopped,
            "usage": UsageSummary(agent=_spending(facts.agent), evaluator=_spending(facts.evaluator)),
            "cost": sum(filter(None, costs), 0.0) if has_calls and None not in costs else None,
            "provenance": Provenance(
                agent=_party(self.plan, "agent"),
                evaluator=_party(self.plan, "evaluator"),
                dataset=facts.dataset,
                dataset_hash=facts.dataset_hash,
                cases=facts.cases,
                harness_version=facts.harness_version,
                git=facts.git,
                embedder=self.plan.connection("embedder").model if self.plan.calls_embedder else None,
                functions_hash=self.plan.scores.code or None,
            ),
        }

    def blocks(self, report: Report) -> Iterator[Block]:
        yield Group(self.words("heading.provenance"), [Table((), _lines(report.summary, self.words))])


class Files(Section):
    part = "provenance"
    shown_in = TERMINAL

    def blocks(self, report: Report) -> Iterator[Block]:
        names = {"report_at": "report.md", "page_at": "report.html", "workbook_at": report.workbook}
        lines = {label: shown(report.folder / name) for label, name in names.items()}
        if command := report.summary.how_to_resume:
            lines["terminal.finish"] = command
        yield Text(
            "\n".join(self.words.labelled(self.words(key), text) for key, text in lines.items()), "path"
        )


def _lines(summary: Summary, words: Words) -> list[tuple[str, str]]:
    origin = summary.provenance
    dataset = words("provenance.dataset_text", name=origin.dataset, n=origin.cases, hash=origin.dataset_hash)
    lines = [
        ("plan", summary.plan),
        ("started", summary.started.isoformat(sep=" ", timespec="seconds")),
        ("duration", words("seconds", seconds=number(summary.seconds, 1))),
        ("dataset", dataset),
        *(line for role in ROLES for line in _party_lines(role, summary, words)),
        *((key, text) for key in ("embedder", "functions_hash") if (text := getattr(origin, key))),
        ("harness", origin.harness_version),
    ]
    if git := origin.git:
        tree = {True: "changed", False: "unchanged", None: "unknown"}[git.changed]
        lines.append(("commit", words(f"provenance.tree_{tree}", commit=git.commit[:12])))
    return [(words(f"provenance.{key}"), text) for key, text in lines]


def _spending(used: RoleUsage) -> Spending:
    if used.calls and not used.input_tokens + used.output_tokens:
        return Spending(
            calls=used.calls, input_tokens=None, cached_tokens=None, output_tokens=None, cost=used.cost
        )
    return Spending(**used.model_dump(include=set(Spending.model_fields)))


def _party(plan: Plan, role: Role) -> Party:
    kind, name = _called(plan, role)
    if role == "agent" and (own := plan.agent_prompt):
        return Party(kind=kind, name=name, prompt=own.file, prompt_version=own.version, prompt_hash=own.hash)
    if role == "evaluator" and (prompt := plan.prompt).file:
        version = prompt.settings.version
        return Party(
            kind=kind, name=name, prompt=prompt.file, prompt_version=version, prompt_hash=prompt.hash
        )
    return Party(kind=kind, name=name)


def _called(plan: Plan, role: Role) -> tuple[str | None, str | None]:
    connection = plan.connection(role)
    if role == "agent" and (kind := plan.agent_kind):
        return kind.key, kind.label
    if connection.recorded:
        return "recorded", connection.recorded.column
    if role == "evaluator" and plan.calls_evaluator and (panel := plan.settings.evaluator.panel):
        return "model", ", ".join(member.model or "" for member in panel.values())
    return ("model", connection.model) if plan.calls(role) else (None, None)


def _party_lines(role: Role, summary: Summary, words: Words) -> Iterator[tuple[str, str]]:
    party: Party = getattr(summary.provenance, role)
    spent: Spending = getattr(summary.usage, role)
    if party.kind:
        phrase = f"provenance.{party.kind}"
        yield (
            role,
            words(phrase, name=party.name) if phrase in words.phrases else f"{party.kind}: {party.name}",
        )
    if party.prompt:
        version = party.prompt_version and words("provenance.version", version=party.prompt_version)
        parts = (party.prompt, version, words("provenance.hash", hash=party.prompt_hash))
        yield f"{role}_prompt", words("pause").join(filter(None, parts))
    if spent.calls:
        usage = (words("provenance.calls", n=spent.calls), _tokens(spent, words), *_costs(spent, words))
        yield f"{role}_usage", words("pause").join(usage)


def _costs(spent: Spending, words: Words) -> Iterator[str]:
    yield words("provenance.cost", cost=dollars(spent.cost, words))
    if saving := spent.cache_saving:
        key = "provenance.cache_saved" if saving > 0 else "provenance.cache_cost"
        yield words(key, cost=dollars(abs(saving), words))


def _tokens(spent: Spending, words: Words) -> str:
    if spent.input_tokens is None:
        return words("provenance.tokens_unknown")
    return words(
        "provenance.tokens", input=spent.input_tokens, cached=spent.cached_tokens, output=spent.output_tokens
    )
