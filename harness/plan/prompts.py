"""The agent's prompt, and the evaluator's with its Output schema."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import jinja2
from jinja2.sandbox import ImmutableSandboxedEnvironment
from pydantic import BaseModel, Field, InstanceOf

from harness.agents.templates import RowTemplate
from harness.checks.syntax import AGENT_PROMPT, CONSTANTS, LATE_NAMES, ROW_NAMES, Check
from harness.core.errors import BadInput, Faults
from harness.core.language import msg
from harness.core.loose_json import read_at
from harness.core.strict_json import as_text
from harness.core.text import digest, fold, normal_name
from harness.core.values import as_boolean
from harness.plan.body import SCHEMA_HEADINGS, Part, PlanFacts, checks_of, is_judged, read_body
from harness.plan.checklists import Checklist
from harness.plan.front_matter import Files, FrontMatter, beside, split_front_matter
from harness.plan.markdown import Place, Section, read_sections
from harness.plan.rules import Rubric, Rule
from harness.plan.settings import SEEN_BY_DEFAULT, PromptSettings

Schema = dict[str, Any]

_TYPES = {bool: "boolean", int: "number", float: "number", str: "string"}
_BOOLEAN = r"true\s*(?:[/|]|或|or)\s*false|bool(?:ean)?|布尔值?"
_NUMBER = r"\d+(?:\.\d+)?\s*[-~～–]\s*\d+(?:\.\d+)?|int(?:eger)?|float|number|整数|数字"
_PLACEHOLDER = re.compile(
    rf"""(?<=[:：])\s*["<]?(?:(?P<boolean>{_BOOLEAN})|(?P<number>{_NUMBER}))[">]?(?=\s*(?:[,，}}\n]|//))"""
    r"""|(?P<string>"(?:[^"\\\n]|\\.)*")|(?P<dots>\.\.\.|…+),?|(?<=[:：])\s*(?:<[^>\n]*>|str(?:ing)?\b)""",
    re.I,
)


def parse_output_schema(text: str) -> Schema | None:
    """None where the section is prose alone. Raises ValueError."""
    fence = re.search(r"^\s*(?:```|~~~)", text, re.M)
    start = re.compile("[{｛]").search(text, fence.end() if fence else 0)
    if not start:
        return None
    source = text[start.start() :]
    given = read_at(source, 0)
    if given.state == "whole" and _is_json_schema(given.value):
        return _checked(given.value)
    source = _PLACEHOLDER.sub(_as_value, source)
    example = read_at(source, 0)
    if example.state != "whole":
        near = source[example.end :].strip().partition("\n")[0][:30] or msg("its end")
        raise ValueError(
            msg("the Output schema is neither a JSON Schema nor an example object: look near {near}", near)
        )
    return inferred(example.value)


def _is_json_schema(value: dict[str, Any]) -> bool:
    properties = value.get("properties")
    if not isinstance(properties, dict):
        return False
    return value.get("type") == "object" or all(isinstance(p, dict) for p in properties.values())


def _as_value(match: re.Match[str]) -> str:
    return {"boolean": "true", "number": "0", "dots": "", "string": match[0], None: '""'}[match.lastgroup]


def inferred(example: Any) -> Schema:
    """Any value may be null: an evaluator has nothing else to say of an answer that lacks it."""
    if isinstance(example, dict) and example:
        return {
            "type": ["object", "null"],
            "properties": {key: inferred(value) for key, value in example.items()},
        }
    if isinstance(example, list):
        return {"type": ["array", "null"], "items": inferred(example[0]) if example else {}}
    return {"type": [_TYPES[type(example)], "null"]} if type(example) in _TYPES else {}


def _checked(schema: Schema) -> Schema:
    import jsonschema_rs

    try:
        jsonschema_rs.validator_for(schema, offline=True)
    except ValueError as error:
        problem = str(error).partition("\n")[0]
        raise ValueError(msg("the Output schema is not a valid JSON Schema: {problem}.", problem)) from None
    return _inlined(schema, schema, ())  # type: ignore[no-any-return]


def _inlined(part: Any, root: Schema, seen: tuple[str, ...]) -> Any:
    """Without `$ref`s, a field's own schema can be found by its path."""
    if isinstance(part, list):
        return [_inlined(element, root, seen) for element in part]
    if not isinstance(part, dict):
        return part
    if isinstance(reference := part.get("$ref"), str):
        if reference in seen or not reference.startswith("#/"):
            raise ValueError(
                msg(
                    "the Output schema's {reference} is recursive or not a path. Spell the object out.",
                    reference,
                )
            )
        target: Any = root
        for key in reference.split("/")[1:]:
            target = target[key]
        return _inlined(
            {**target, **{k: v for k, v in part.items() if k != "$ref"}}, root, (*seen, reference)
        )
    skipped = ("$defs", "definitions", "$schema", "$id") if part is root else ()
    return {key: _inlined(value, root, seen) for key, value in part.items() if key not in skipped}


class AgentPrompt(BaseModel, frozen=True):
    file: str
    text: str
    version: str | None = None
    template: InstanceOf[RowTemplate] | None = None

    @property
    def hash(self) -> str:
        return digest(f"template\n{self.text}" if self.template else self.text)

    def filled(self, inputs: Mapping[str, Any]) -> str:
        """Raises ValueError."""
        try:
            return as_text(self.template.fill(inputs)) if self.template else self.text
        except ValueError as error:
            raise ValueError(msg("agent.prompt cannot be filled in: {problem}", error)) from None


class EvaluatorPrompt(BaseModel, frozen=True):
    file: str = ""
    text: str = ""
    """The body with its template filled in."""
    for_judge: str = ""
    """The part of it that a judge is sent."""
    edition: int = 1
    settings: PromptSettings = Field(default_factory=PromptSettings)
    rules: tuple[Rule, ...] = ()
    rubrics: tuple[Rubric, ...] = ()
    checklists: tuple[Checklist, ...] = ()
    output_schema: Schema | None = None
    lists: dict[str, tuple[str, ...]] = {}
    agent_prompt: AgentPrompt | None = None
    """The agent's, for Checks."""
    places: dict[tuple[str, str], str] = {}
    """By part and Check: the line of the setting that gave it."""
    meanings: dict[str, dict[str, Any]] = {}
    """The plan's `dataset.values`, through which Checks and measures read a case."""
    hash: str = ""
    judged_hash: str = ""
    """Of the part that only the evaluator can apply. While it holds, stored verdicts do."""

    @property
    def judged_rules(self) -> list[Rule]:
        return [rule for rule in self.rules if not rule.check]

    @property
    def parts(self) -> list[Part]:
        """All that grades a row."""
        return [*self.rules, *self.rubrics, *self.checklists]

    @cached_property
    def scales(self) -> dict[str, tuple[int, int]]:
        """Of each part that a model judges. A rule is 1 where it is kept, and a checklist is a share."""
        rubrics = {rubric.name: rubric.scale for rubric in self.rubrics}
        rules, shares = (
            {each.name: (0, 1) for each in parts} for parts in (self.judged_rules, self.checklists)
        )
        return rules | rubrics | shares

    @property
    def judged_names(self) -> list[str]:
        return list(self.scales)

    @property
    def checks(self) -> list[tuple[str, Check]]:
        """Each with where it stands."""
        return [
            (self.places.get((part.name, check.text), part.where), check)
            for part in self.parts
            for check in checks_of(part)
        ]

    @cached_property
    def names_read(self) -> set[str]:
        """By any Check, but for those of word lists."""
        return {path[0] for _, check in self.checks for path in check.paths} - self.lists.keys()

    @cached_property
    def functions_called(self) -> set[str]:
        return {name for _, check in self.checks for name in check.calls}

    def may_read(self, name: str) -> bool:
        """A case's own Checks may read anything."""
        return name in self.names_read or "holds" in self.functions_called

    @cached_property
    def whens(self) -> dict[str, Check]:
        return {part.name: part.when for part in self.parts if part.when}

    @property
    def needs_verdict(self) -> bool:
        return bool(self.scales or self.output_schema)


def read_agent_prompt(name: str, named_at: str, files: Files, edition: int = 1) -> AgentPrompt:
    text = files.read(name, named_at)
    try:
        front, body = split_front_matter(text, files.label(name))
    except BadInput:
        if re.match(r"\s*---\s*\nversion", text):
            raise
        front, body = FrontMatter(name), text  # the dashes only rule off the prompt's own first lines
    version = front.values.get("version")
    prompt, template = text if body == text else body.lstrip("\n"), None
    if edition > 1 and as_boolean(front.values.get("template")):
        try:
            template = RowTemplate(prompt)
        except ValueError as error:
            line = body.count("\n") - prompt.count("\n") + getattr(error.__context__, "lineno", 1)
            raise BadInput.at(front.line(line), str(error)) from None
    return AgentPrompt(file=name, text=prompt, version=version and str(version), template=template)


def read_evaluator_prompt(
    name: str, named_at: str, files: Files, plan: PlanFacts, faults: Faults
) -> EvaluatorPrompt:
    front, template = split_front_matter(files.read(name, named_at), files.label(name))
    settings = front.validated(PromptSettings, faults)
    lists = _word_lists(front, settings, name, files, faults)
    body = _rendered(template, name, files, plan.names, faults)
    sections, place = read_sections(body), _place(body, name, files)
    names = (*ROW_NAMES, *lists, *(f"{function}()" for function in plan.functions))
    schema = _output_schema(sections, place, faults)
    taken = ["reason", settings.errors, *(schema or {}).get("properties", ())]
    bodies = [read_body(body, sections, place, names, taken, plan.edition, faults)]
    if settings.use:
        from harness.plan.library import Library

        bodies += Library(front, files, plan, names).used(settings.use)
    parts = [part for each in bodies for part in each.parts]
    _check_names(parts, settings, faults)
    asking = [check for part in parts if is_judged(part) for check in checks_of(part)]
    read = {
        key: f"{words}"
        for key, words in ({AGENT_PROMPT: plan.agent_prompt and plan.agent_prompt.hash} | lists).items()
    }
    judged = [line for each in bodies for line in each.judged]
    judged += [words for key, words in read.items() if any(check.reads(key) for check in asking)]
    seen = [] if set(settings.sees) == set(SEEN_BY_DEFAULT) else [f"\nsees {sorted(settings.sees)}"]
    text = "\n\n".join(each.text for each in bodies if each.text)
    return EvaluatorPrompt(
        file=name,
        text=text,
        for_judge="\n\n".join(each.for_judge for each in bodies if each.for_judge),
        edition=plan.edition,
        settings=settings,
        rules=tuple(part for part in parts if isinstance(part, Rule)),
        rubrics=tuple(part for part in parts if isinstance(part, Rubric)),
        checklists=tuple(part for part in parts if isinstance(part, Checklist)),
        output_schema=schema,
        lists=lists,
        agent_prompt=plan.agent_prompt,
        places={key: where for each in bodies for key, where in each.places.items()},
        hash=digest("".join([text, *(f"\n{key}: {words}" for key, words in lists.items()), *seen])),
        judged_hash=digest(" ".join(" ".join([*judged, *seen]).split())),
    )


def _place(body: str, name: str, files: Files) -> Place:
    """An include or a loop moves the lines below it, so a line is looked for where it was written."""
    filled = body.split("\n")
    written = {file: text.split("\n") for file, text in files.texts.items()}

    def place(number: int) -> str:
        twins = [
            (file != normal_name(name), abs(at - number), f"{files.label(file)}:{at}")
            for file, lines in written.items()
            for at, line in enumerate(lines, 1)
            if number and line == filled[number - 1]
        ]
        return min(twins)[-1] if twins else f"{files.label(name)}:{number}"

    return place


def _word_lists(
    front: FrontMatter, settings: PromptSettings, prompt: str, files: Files, faults: Faults
) -> dict[str, tuple[str, ...]]:
    lists: dict[str, tuple[str, ...]] = {}
    for name, file in settings.lists.items():
        where = front.where("lists", name)
        if not name.isidentifier() or name in {*ROW_NAMES, *CONSTANTS} - {*LATE_NAMES}:
            faults.error(
                where, 'a Check cannot call a list "{name}". Choose another name, of one word.', name
            )
            continue
        lists[name] = ()
        try:
            lines = files.read(beside(prompt, file), where).splitlines()
        except BadInput as bad:
            faults.add(bad)
            continue
        lists[name] = tuple(dict.fromkeys(filter(None, map(str.strip, lines))))
        if not lists[name]:
            faults.error(
                where, "{file} has no words, so nothing could be found. Put a word on each line.", file
            )
    return lists


def _rendered(template: str, name: str, files: Files, plan_names: Mapping[str, Any], faults: Faults) -> str:
    def include(included: str) -> tuple[str, str, None]:
        file = beside(name, included)
        return files.read(file, files.label(name)), files.label(file), None

    environment = ImmutableSandboxedEnvironment(
        loader=jinja2.FunctionLoader(include), undefined=jinja2.StrictUndefined, keep_trailing_newline=True
    )
    try:
        body = environment.from_string(template).render(plan_names)
    except BadInput as bad:
        faults.add(bad)
        return template
    except jinja2.TemplateSyntaxError as error:
        message = msg(
            "{cause}. To keep {{, {% or {# as text, put it in {% raw %}…{% endraw %}.",
            str(error.message).rstrip("."),
        )
        faults.error(
            f"{error.filename or files.label(name)}:{error.lineno}",
            "the template is broken: {problem}",
            message,
        )
        return template
    except (jinja2.TemplateError, RecursionError, TypeError, ArithmeticError) as error:
        faults.error(
            f"{files.label(name)}:{_template_line(error)}",
            "{problem}. The prompt is a template over the plan, such as {{ agent.name }}, never over a row: "
            "the evaluator gets each row in its user message.",
            error,
        )
        return template
    return body.replace("{agentId}", plan_names["agentId"])


def _template_line(error: BaseException) -> int:
    frame = error.__traceback__
    while frame and frame.tb_frame.f_code.co_filename != "<template>":
        frame = frame.tb_next
    return frame.tb_lineno if frame else 1


def _check_names(named: Sequence[Part], settings: PromptSettings, faults: Faults) -> None:
    seen = {"reason": msg("the verdict's reason"), fold(settings.errors): msg("the verdict's error codes")}
    for item in named:
        if other := seen.get(fold(item.name)):
            faults.error(
                item.where, 'the name "{name}" is already taken by {other}. Choose another.', item.name, other
            )
        seen[fold(item.name)] = item.where


def _output_schema(sections: Sequence[Section], place: Place, faults: Faults) -> Schema | None:
    for section in sections:
        title, brace, rest = section.title.partition("{")  # the object may start on the heading's line
        if replace(section, title=title).is_called(*SCHEMA_HEADINGS):
            try:
                return parse_output_schema("\n".join([brace + rest, *(line.text for line in section.lines)]))
            except ValueError as error:
                faults.error(place(section.number), str(error))
    return None
