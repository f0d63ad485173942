"""`use:` brings ready-made parts into an evaluator prompt. Each is a file of ordinary prompt Markdown."""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import jinja2
from jinja2.sandbox import ImmutableSandboxedEnvironment

import harness
from harness.checks.syntax import parse_check
from harness.core.errors import BadInput, Fault, Faults, suggestion
from harness.core.language import msg
from harness.core.strict_json import as_text
from harness.core.text import shown
from harness.plan.body import Body, Part, PlanFacts, checks_of, is_judged, read_body
from harness.plan.front_matter import Files, FrontMatter, read_text, split_front_matter
from harness.plan.markdown import plain, read_sections
from harness.plan.weights import parse_weight

FOLDER = "prompt_templates/library"
_OF_ANY_PART = ("language", "when", "weight")
_LANGUAGES = ("en", "zh")
_AS_PROSE = re.compile(r"this \w+ is only prose: ")


def examples_folder() -> Path:
    """A wheel carries the examples inside the package. In a checkout they stand beside it."""
    package = Path(harness.__file__).parent
    return package / "examples" if (package / "examples").is_dir() else package.parent


@dataclass(frozen=True)
class PartFile:
    name: str
    front: FrontMatter
    template: str

    @property
    def defaults(self) -> dict[str, Any]:
        return given if isinstance(given := self.front.values.get("settings"), dict) else {}


def shipped() -> list[PartFile]:
    """In English."""
    paths = sorted((examples_folder() / FOLDER).glob("*.md"))
    return [PartFile(p.stem, *split_front_matter(read_text(p), shown(p))) for p in paths if "." not in p.stem]


class Library:
    def __init__(self, front: FrontMatter, files: Files, plan: PlanFacts, names: Collection[str]) -> None:
        """`front` is the evaluator prompt's, and `names` are those that a Check may read."""
        self._front, self._files, self._plan, self._names = front, files, plan, names
        roots = (files.folder, *files.folder.parents[:2], examples_folder())
        self._folders = [root / FOLDER for root in roots]

    def used(self, use: Mapping[str, Any]) -> Iterator[Body]:
        """Raises BadInput, so that no metric is blamed for naming a part that could not be read."""
        found = Faults()
        for name, settings in use.items():
            try:
                yield self._used(name, settings)
            except BadInput as bad:
                found.add(bad)
        found.raise_errors()

    def _fault(self, message: str, *keys: str) -> BadInput:
        return BadInput.at(self._front.where("use", *keys), message)

    def _used(self, name: str, settings: Any) -> Body:
        if not isinstance(settings, dict):
            raise self._fault(
                msg("use.{name} must hold settings, as in {source: input.context}.", name), name
            )
        given = {str(key): _typed(value) for key, value in settings.items() if value is not None}
        file = self._file(name, given.pop("language", self._plan.language))
        for key in given if file.defaults else ():
            if key not in (known := (*file.defaults, *_OF_ANY_PART)):
                raise self._fault(
                    msg('{name} has no setting "{key}".{advice}', name, key, suggestion(key, known)),
                    name,
                    key,
                )
        body = self._with_settings(file, given)
        if not any(part.name == name for part in body.parts):
            problem = msg(
                'this file has no rule, rubric or checklist called "{name}". Give one that name.', name
            )
            raise BadInput.at(file.front.line(1), problem)
        parts = tuple(self._placed(part, name, given) for part in body.parts)
        places = {
            (part.name, check.text): self._front.where("use", name, key)
            for part in parts
            for check in checks_of(part)
            for key, value in sorted(given.items(), key=lambda setting: len(setting[1]))
            if value in check.text
        }
        label = [name, f"version {file.front.values.get('version', '-')}"]
        label += [f"{key}: {given[key]}" for key in _OF_ANY_PART if key in given]
        whens = [f"{part.name} when {part.when.text}" for part in parts if part.when and is_judged(part)]
        text = f"<!-- {', '.join(label)} -->\n{body.text}"
        return replace(body, text=text, judged=(*body.judged, *whens), parts=parts, places=places)

    def _file(self, name: str, language: str) -> PartFile:
        """A stored run holds the text, so neither an upgrade nor a workspace's file changes it."""
        if language not in _LANGUAGES:
            raise self._fault(msg("use.{name}.language must be en or zh.", name), name, "language")
        key = label = f"use:{name}"
        if key not in self._files.texts:
            self._files.need_disk(key, "use")
            files = (f"{name}.{language}.md", f"{name}.md") if name.replace("-", "_").isidentifier() else ()
            paths = (folder / file for folder in self._folders for file in files)
            if not (path := next(filter(Path.is_file, paths), None)):
                known = {p.name.partition(".")[0] for folder in self._folders for p in folder.glob("*.md")}
                raise self._fault(
                    msg('the library has no part "{name}".{advice}', name, suggestion(name, sorted(known))),
                    name,
                )
            self._files.texts[key], label = read_text(path), shown(path)
        return PartFile(name, *split_front_matter(self._files.texts[key], label))

    def _with_settings(self, file: PartFile, given: dict[str, str]) -> Body:
        """A fault that one setting alone brings about is that setting's."""
        try:
            return self._body(file, given)
        except BadInput as bad:
            of_file = {fault.message for fault in self._faults_with(file, {})}
            for key, value in given.items():
                for fault in self._faults_with(file, {key: value}):
                    if fault.message not in of_file:
                        raise self._fault(fault.message, file.name, key) from None
            raise bad

    def _faults_with(self, file: PartFile, given: dict[str, str]) -> tuple[Fault, ...]:
        try:
            self._body(file, given)
        except BadInput as bad:
            return bad.faults
        return ()

    def _body(self, file: PartFile, given: dict[str, str]) -> Body:
        """What would be only prose in an older prompt is an error here."""
        values = {key: _typed(value) for key, value in file.defaults.items() if value is not None} | given
        environment = ImmutableSandboxedEnvironment(undefined=jinja2.StrictUndefined)
        try:
            text = environment.from_string(file.template).render({**self._plan.names, **values})
        except jinja2.UndefinedError as error:
            raise self._fault(
                msg("{name} needs a setting: {problem}. Give it here.", file.name, error), file.name
            ) from None
        except (jinja2.TemplateError, TypeError, ArithmeticError) as error:
            where = file.front.line(getattr(error, "lineno", 1))
            raise BadInput.at(where, "the template is broken: {problem}", error) from None
        faults = Faults()
        body = read_body(
            text, read_sections(text), file.front.line, self._names, (), self._plan.edition, faults
        )
        for warning in faults.warnings:
            if as_prose := _AS_PROSE.match(warning.message):
                faults.error(warning.where, warning.message[as_prose.end() :])
        faults.raise_errors()
        return body

    def _placed(self, part: Part, name: str, given: dict[str, str]) -> Part:
        """At the user's line, with the settings that any part takes."""
        changes: dict[str, Any] = {"where": self._front.where("use", name)}
        if when := given.get("when"):
            try:
                check = parse_check(when, self._names)
                changes["when"] = (
                    parse_check(f"({when}) and ({part.when.text})", self._names) if part.when else check
                )
            except ValueError as error:
                raise self._fault(str(error), name, "when") from None
            if check.reads("verdict"):
                raise self._fault(
                    msg("`when` cannot read the verdict, which comes only after it."), name, "when"
                )
        if "weight" in given:
            if (weight := parse_weight(given["weight"])) is None:
                raise self._fault(
                    msg("use.{name}.weight must be a number of 0 or more.", name), name, "weight"
                )
            changes["weight"] = weight * part.weight
        return part.model_copy(update=changes)


def _typed(value: Any) -> str:
    """On one line, as its user typed it: YAML reads `[input.a, input.b]` as a list, and a Check does too."""
    if isinstance(value, list):
        return f"[{', '.join(map(_typed, value))}]"
    return plain(" ".join(as_text(value).split()))
