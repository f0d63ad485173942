from functools import cached_property, partial
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, InstanceOf

from harness.agents.agent import AgentConfig, AgentKind
from harness.agents.kinds import KINDS
from harness.agents.tools import AgentTool, plan_tools
from harness.checks.scores import Scores
from harness.checks.syntax import EACH, Check
from harness.core.calls import SOLE_JUDGE, Purpose, judge_in
from harness.core.result import RUNTIME_CODES
from harness.core.secrets import credentials, is_redacted
from harness.core.strict_json import to_json
from harness.core.text import digest, shown
from harness.core.values import Field, Keys, distinct, split_path
from harness.metrics.metric import Comparison, Metric
from harness.models.providers import provider_of
from harness.models.settings import Connection, ModelConfig, RoleConfig
from harness.plan.field_names import FieldNames
from harness.plan.front_matter import Files, FrontMatter
from harness.plan.judges import PANEL, Judge, judges_of
from harness.plan.prompts import AgentPrompt, EvaluatorPrompt
from harness.plan.requirements import Requirement
from harness.plan.settings import Settings
from harness.plan.source import PlanSource

Role = str
"""The key of a plan that names a model: `agent`, `evaluator`, `assistant`, `embedder`, a panel's member."""
ROLES: tuple[Role, ...] = ("agent", "evaluator")
"""Those of a run."""
DEFAULT_EMBEDDER = "local/sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


class Plan(BaseModel, frozen=True):
    source: PlanSource
    front: InstanceOf[FrontMatter]
    settings: Settings
    title: str
    goal: str
    language: Literal["en", "zh"]
    metrics: tuple[Metric, ...]
    errors: dict[str, str]
    """Each error code's meaning."""
    required: tuple[Field, ...]
    """The fields that `output.required` lists."""
    field_names: dict[str, str] = {}
    """The Fields table."""
    requirements: tuple[Requirement, ...] = ()
    """What the dataset must hold."""
    prompt: EvaluatorPrompt
    agent_prompt: AgentPrompt | None
    recorded_ok: dict[Role, InstanceOf[Check]]

    @property
    def name(self) -> str:
        return self.source.path.stem

    def path(self, name: str) -> Path:
        return Files(self.source.path.parent).path(name)

    def connection(self, role: Role) -> Connection:
        if role.startswith(PANEL):
            return self.settings.evaluator.panel[role.removeprefix(PANEL)]
        if role == "embedder":
            given = self.settings.embedder or Connection()
            return given.model_copy(update={"model": given.model or DEFAULT_EMBEDDER})
        if role == "assistant" and self.settings.assistant:
            return self.settings.assistant
        return self.settings.agent if role == "agent" else self.settings.evaluator

    def config(self, role: Role) -> ModelConfig:
        return RoleConfig(
            role,
            self.connection(role),
            self.source.path.parent,
            partial(self.front.where, *role.split(".", 2)),
        )

    @property
    def agent_config(self) -> AgentConfig:
        where = partial(self.front.where, "agent")
        return RoleConfig("agent", self.settings.agent, self.source.path.parent, where)

    @property
    def agent_kind(self) -> AgentKind[Any] | None:
        prompt = self.agent_prompt.text if self.agent_prompt else ""
        return next((KINDS[key](self.agent_config, prompt) for key in self.settings.agent.kinds), None)

    @cached_property
    def has_answers(self) -> bool:
        return bool(self.settings.agent.kinds)

    @cached_property
    def calls_agent(self) -> bool:
        return self.has_answers and all(KINDS[key].is_called for key in self.settings.agent.kinds)

    @cached_property
    def has_verdicts(self) -> bool:
        return self.prompt.needs_verdict or self.settings.evaluator.recorded is not None

    @cached_property
    def calls_evaluator(self) -> bool:
        return self.has_verdicts and not self.settings.evaluator.recorded

    @cached_property
    def leads_dialogue(self) -> bool:
        """Whether the evaluator plays the user."""
        prompt = self.prompt.settings
        may_speak = self.calls_agent and self.calls_evaluator and prompt.mode == "agent"
        return may_speak and bool(prompt.arguments) and prompt.max_calls > 1

    @cached_property
    def tools(self) -> tuple[AgentTool, ...]:
        """The agent's, where the plan itself lists them. A fault in them is reported at loading."""
        try:
            return plan_tools(self.settings.agent.tools)
        except ValueError:
            return ()

    def is_batched(self, role: Role) -> bool:
        connection = self.connection(role)
        return self.settings.batch and bool(connection.model and provider_of(connection).batch_api)

    def calls(self, role: Role) -> bool:
        others = {"agent": self.calls_agent, "assistant": True, "embedder": self.calls_embedder}
        return others.get(role, self.calls_evaluator)

    @cached_property
    def calls_functions(self) -> bool:
        return any(check.own_calls for _, check in self.prompt.checks)

    @cached_property
    def calls_embedder(self) -> bool:
        """A case's own Checks may, if the plan names one."""
        called = self.prompt.functions_called
        return "similarity" in called or ("holds" in called and self.settings.embedder is not None)

    @property
    def calls_scorers(self) -> bool:
        return self.calls_functions or self.calls_embedder

    @cached_property
    def scores(self) -> Scores:
        """Before any is computed. A run stores no secret, so none may count in the embedder's hash."""
        model = self.connection("embedder")
        secret = {each.keys[0] for each in credentials(model.params)}
        params = {k: v for k, v in model.params.items() if not (k in secret or is_redacted(v))}
        embedder = digest(to_json([model.model, params])) if self.calls_embedder else ""
        return Scores(
            {}, self.source.code.hash if self.source.code else "", embedder, shown(self.source.path)
        )

    @cached_property
    def codes(self) -> tuple[str, ...]:
        """Every error code that a row can get."""
        return distinct([*self.errors, *(rule.error for rule in self.prompt.rules), *RUNTIME_CODES])

    @cached_property
    def judges(self) -> tuple[Judge, ...]:
        return judges_of(self.settings.evaluator)

    def role_in(self, purpose: Purpose) -> Role:
        if purpose in ("agent", "step", "tool"):
            return "agent"
        if purpose.startswith("embedder/"):
            return "embedder"
        return next((judge.role for judge in self.judges if judge.name == judge_in(purpose)), "evaluator")

    @cached_property
    def has_tool_turn(self) -> bool:
        """With no arguments to choose, calling the agent serves only a verdict that goes on from there."""
        prompt = self.prompt
        is_by_item = len(prompt.scales) == sum(each.asks_each for each in prompt.checklists) > 0
        goes_on = self.judges[0].name == SOLE_JUDGE and (bool(prompt.output_schema) or not is_by_item)
        # Where the answer decides what is asked, the task cannot be set before it.
        goes_on &= not any(when.needs_answer for name, when in prompt.whens.items() if name in prompt.scales)
        return prompt.settings.mode == "agent" and (bool(prompt.settings.arguments) or goes_on)

    @cached_property
    def judging_roles(self) -> tuple[Role, ...]:
        return distinct(
            [*(["evaluator"] if self.has_tool_turn else []), *(judge.role for judge in self.judges)]
        )

    @cached_property
    def comparisons(self) -> dict[tuple[Field, Field], set[tuple[Comparison, tuple[float, ...]]]]:
        """Each field that is held against a truth, with the ways in which it is, and any band edges."""
        ways: dict[tuple[Field, Field], set[tuple[Comparison, tuple[float, ...]]]] = {}
        for metric in self.metrics:
            if metric.field and metric.truth and metric.signature.comparison:
                ways.setdefault((metric.field, metric.truth), set()).add(
                    (metric.signature.comparison, metric.edges)
                )
        return ways

    @cached_property
    def names(self) -> FieldNames:
        columns = self.settings.dataset.columns if self.settings.dataset else {}
        headers = {key: header for header, key in columns.items()}
        return FieldNames(self.field_names, headers, self.comparisons)

    @cached_property
    def verdict_paths(self) -> tuple[Keys, ...]:
        """The verdict's fields that a measure, a Check or L1 reads. A list is read whole."""
        fields = [field for metric in self.metrics for field in (metric.field, metric.truth)]
        paths = [field.keys for field in fields if field and field.root == "verdict"]
        for rule in self.prompt.rules:
            for _, *keys in rule.check.paths_in("verdict") if rule.check else ():
                paths.append(tuple(keys[: keys.index(EACH)] if EACH in keys else keys))
        return distinct(path for path in [*paths, *self.l1_paths.values()] if path)

    @cached_property
    def l1_paths(self) -> dict[str, Keys]:
        """The L1 measures that are read from the verdict, as there are no answers to compute them from."""
        named = {} if self.has_answers else self.settings.output.l1.model_dump(exclude_none=True)
        return {measure: split_path(path.removeprefix("verdict.")) for measure, path in named.items()}
