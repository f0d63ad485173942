"""A draft's files and front matter. That can start programs and send keys, so only code writes it."""

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from harness.agents.kinds import KINDS
from harness.core.errors import BadInput, Fault, Faults, RunStopped
from harness.core.language import msg
from harness.core.text import shown
from harness.core.values import dig, split_path
from harness.dataset.columns import QUESTION
from harness.dataset.files import kind_of
from harness.features.curate.columns import guessed_columns
from harness.features.draft.design import Design
from harness.features.draft.sheet import OwnSheet
from harness.models.embedded.server import DEFAULT_MODEL
from harness.models.providers import is_embedded
from harness.plan import source
from harness.plan.front_matter import Files, FrontMatter
from harness.plan.load import load_plan
from harness.plan.plan import Plan
from harness.plan.prompts import read_agent_prompt
from harness.plan.source import PlanSource
from harness.run.preflight import dataset_source

_NAME = re.compile(r"\w[\w.-]{0,79}(?<!\.)")
_VERSION = re.compile(r"[._-]v\d+$")
_SAYS_NOTHING = ("agent", "prompt", "system", "system_prompt", "agent_prompt")


def name_for(agent_prompt: Path) -> str:
    """`triage` for triage.md, triage.v2.md and triage/agent.v1.md."""
    stem = _VERSION.sub("", agent_prompt.stem)
    name = agent_prompt.absolute().parent.name if stem.lower() in _SAYS_NOTHING else stem
    return re.sub(r"[^\w-]+", "-", name)[:80].strip("-") or "agent"


class Layout:
    def __init__(self, name: str) -> None:
        if not _NAME.fullmatch(name):
            raise BadInput.at(f"--name {name}", "a name has up to 80 letters, digits, dots, - and _.")
        self.plan = Path("plans", f"{name}.md")
        self.evaluator_prompt = Path("prompt_templates", name, "evaluator.v1.md")
        self.dataset = Path("datasets", f"{name}.v1.xlsx")
        self.written: list[Path] = []

    def refuse_if_taken(self, *, with_dataset: bool) -> None:
        paths = [self.plan, self.evaluator_prompt, *([self.dataset] if with_dataset else [])]
        message = msg("a draft would overwrite this file. Choose another name with --name.")
        faults = [Fault(where=shown(p), message=message) for p in paths if p.exists() or p.is_symlink()]
        in_the_way = {folder for path in paths for folder in path.parents if folder.is_file()}
        faults += [
            Fault(where=shown(p), message=msg("a draft needs a folder of this name.")) for p in in_the_way
        ]
        if faults:
            raise BadInput(faults)

    def write(self, path: Path, content: bytes) -> None:
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("wb" if path in self.written else "xb") as file:
                file.write(content)
        except OSError as error:
            raise RunStopped(msg("{path} cannot be written: {cause}.", shown(path), error.strerror)) from None
        if path not in self.written:
            self.written.append(path)


_LOCAL_TOKENS = 4096  # the embedded model's usual cap suits a verdict, not twenty cases
_PATH_KEYS = ("path", "prompt", "python", "ca_file")

Values = dict[str, Any]


class Outline:
    """Raises BadInput."""

    def __init__(
        self, layout: Layout, agent_prompt: Path, model: str | None, sets: Mapping[str, Any]
    ) -> None:
        self._layout, self._sets = layout, sets
        self.agent_prompt = read_agent_prompt(str(agent_prompt), "", Files(Path()))
        if not self.agent_prompt.text.strip():
            raise BadInput.at(shown(agent_prompt), "this file is empty. Name the agent's system prompt.")
        own: Values = {"dataset": {}, "agent": {"prompt": str(agent_prompt.absolute())}, "evaluator": {}}
        own |= {"assistant": {"model": model}} if model else {}
        given = self._source(own).unexpanded().values
        _refuse_clashes(given)
        self.has_own_dataset = bool(dig(given, ("dataset", "path")))
        if not self.has_own_dataset:
            own["dataset"] = {"path": str(layout.dataset.absolute())}
            own["dataset"] |= {"for_prompt": version} if (version := self.agent_prompt.version) else {}
        self._own = _with_models(own, given)
        self.sheet: OwnSheet | None = None

    def map_columns(self, faults: Faults) -> None:
        """Unless the user has, or the dataset needs none."""
        plan = load_plan(self._source(self._own), Faults())
        source, dataset = dataset_source(plan), plan.settings.dataset
        if source and dataset and not dataset.columns and kind_of(source) != "jsonl":
            columns = guessed_columns(source, faults)
            named = (*source.input, *source.ground_truth, *source.recorded)
            if not any(column.key == QUESTION for column in columns):
                self.sheet = OwnSheet([column for column in columns if column.header not in named])
                self._own["dataset"] = self.sheet.keys()

    def _source(self, own: Values) -> PlanSource:
        front = FrontMatter("", own, {("assistant",): "--model" if "assistant" in own else ""})
        return PlanSource.of(self._layout.plan, front, "").overridden(self._sets)

    def plan(self, faults: Faults) -> Plan:
        """The plan before it has metrics: enough to call the model that will write them."""
        source = self._source(self._own)
        plan = load_plan(source, faults)
        role, assistant = (
            "assistant" if plan.settings.assistant else "evaluator",
            plan.connection("assistant"),
        )
        if assistant.provider == "compatible" and not assistant.base_url and role == "assistant":
            faults.error("--model", "a compatible/ model needs an address. Add --set assistant.base_url=URL.")
        if not is_embedded(assistant) or "max_tokens" in assistant.params:
            return plan
        return load_plan(source.overridden({f"{role}.params.max_tokens": _LOCAL_TOKENS}), Faults())

    def keys(self, design: Design) -> Values:
        own = self._own | ({"dataset": self.sheet.keys(design)} if self.sheet else {})
        keys = self._source(own).unexpanded().values
        if self.sheet:
            keys["dataset"] = {"path": keys["dataset"]["path"]} | keys["dataset"]
        models = keys.pop(source.KEY, {})
        changed = [path[1:2] for path in map(split_path, self._sets) if path[0] == source.KEY]
        if changed:
            keys[source.KEY] = {n: m for n, m in models.items() if (n,) in changed or () in changed}
        if not design.is_judged and "recorded" not in keys["evaluator"]:
            keys.setdefault("assistant", keys["evaluator"])
            keys["evaluator"] = {}
        keys["evaluator"]["prompt"] = str(self._layout.evaluator_prompt.absolute())
        output = keys.setdefault("output", {})
        if output.setdefault("format", design.answer_format) != "text":
            output.setdefault("required", design.answer_fields)
        return {key: self._portable(value) for key, value in keys.items()}

    def _portable(self, group: Any) -> Any:
        """With its paths starting at the plan, so that the workspace can be moved."""
        if not isinstance(group, dict):
            return group
        paths = {key: group[key] for key in _PATH_KEYS if isinstance(group.get(key), str)}
        for key, path in paths.items():
            with suppress(ValueError):  # on another of Windows' drives
                paths[key] = Path(os.path.relpath(path, self._layout.plan.parent)).as_posix()
        return group | paths


def _refuse_clashes(given: Values) -> None:
    for key in ("agent", "evaluator", "output"):
        if not isinstance(given.get(key, {}), dict):
            raise BadInput.at(f"--set {key}", "name one of its keys, as in --set {key}.KEY=VALUE.", key)
    if "prompt" in given["evaluator"]:
        raise BadInput.at("--set evaluator.prompt", "a draft writes its own. Change the plan afterwards.")
    for role in ("agent", "evaluator"):
        if "recorded" in given[role] and not dig(given, ("dataset", "path")):
            raise BadInput.at(f"--set {role}.recorded", "add --dataset FILE, the sheet with that column.")


def _with_models(own: Values, given: Values) -> Values:
    """The workspace's `judge` and `default`. Where it lacks them, the model that drafts stands in."""
    named = given.get(source.KEY, {})
    drafter = given.get("assistant") or {"model": "local" if "local" in named else f"local/{DEFAULT_MODEL}"}
    drafter = drafter if isinstance(drafter, dict) else {"model": drafter}
    evaluator = given["evaluator"]
    if "model" not in evaluator:
        evaluator = ({"model": "judge"} if "judge" in named else drafter) | evaluator
    agent = {"model": "default"} if "default" in named else evaluator
    if any(kind in given["agent"] for kind in KINDS):
        agent = {}
    assistant = (
        {"assistant": evaluator | drafter} if given.get("assistant") and "model" not in drafter else {}
    )
    agent = {key: value for key, value in agent.items() if key != "recorded"}
    return own | {"agent": agent | own["agent"], "evaluator": evaluator} | assistant
