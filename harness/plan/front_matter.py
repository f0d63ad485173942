"""The texts that a plan is made of, and their YAML front matter, with the line of each key."""

import copy
import posixpath
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar, get_args

import yaml
from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from harness.core.errors import BadInput, Faults, suggestion
from harness.core.language import msg
from harness.core.text import normal_name, shown
from harness.core.values import Keys, dig


def read_text(path: Path, named_at: str = "") -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise BadInput.at(
            shown(path), "this file is not UTF-8. Save it again with the encoding UTF-8."
        ) from None
    except UnicodeEncodeError:
        raise BadInput.at(
            named_at, "this machine's locale cannot spell {path}. Set PYTHONUTF8=1.", shown(path)
        ) from None
    except OSError as error:
        raise BadInput.at(
            named_at, "{path} cannot be read: {cause}. Check the path.", shown(path), error.strerror
        ) from None


class Files:
    """Reads each file once, by its name in the plan."""

    def __init__(
        self, folder: Path, stored: dict[str, str] | None = None, *, is_closed: bool = False
    ) -> None:
        self.folder = folder
        self.texts = dict(stored or {})
        self._is_closed = is_closed

    def need_disk(self, name: str, named_at: str) -> None:
        """A run that someone else made could otherwise have any file of ours shown as its prompt."""
        if self._is_closed:
            raise BadInput.at(named_at, "the run does not hold {name}. Restore it from a copy.", name)

    def path(self, name: str) -> Path:
        return self.folder / Path(normal_name(name)).expanduser()

    def label(self, name: str) -> str:
        return shown(self.path(name))

    def read(self, name: str, named_at: str) -> str:
        name = normal_name(name)
        if name not in self.texts:
            self.need_disk(name, named_at)
            self.texts[name] = read_text(self.path(name), named_at)
        return self.texts[name]


def beside(file: str, name: str) -> str:
    return normal_name(posixpath.join(posixpath.dirname(normal_name(file)), normal_name(name)))


_BLOCK = re.compile(r"\A(\s*---[ \t]*\n)(.*?)^---[ \t]*$", re.S | re.M)
_OPENING = re.compile(r"\s*---\s*\n[a-z_]+[:：]")
_WIDE_COLON = re.compile(r"^(\s*[A-Za-z_][\w-]*)[ \t]*：[ \t]*", re.M)
_INDENT = re.compile(r"^[ \u3000\xa0]+", re.M)
_KEPT_TYPES = ("null", "merge")

ModelT = TypeVar("ModelT", bound=BaseModel)


class _Loader(yaml.SafeLoader):
    """Types as JSON has them. YAML 1.1 would read `no` as false, `007` as 7 and version `1.10` as 1.1."""

    yaml_implicit_resolvers = {  # noqa: RUF012 - PyYAML's own class attribute
        first: [(tag, pattern) for tag, pattern in resolvers if tag.endswith(_KEPT_TYPES)]
        for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }


for _type, _pattern in {
    "bool": "true|True|TRUE|false|False|FALSE",
    "int": r"-?(?:0|[1-9][0-9]*)",
    "float": r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?",
}.items():
    _Loader.add_implicit_resolver(f"tag:yaml.org,2002:{_type}", re.compile(rf"(?:{_pattern})\Z"), None)


def parse_value(text: str) -> Any:
    """A value as it would be read after a key, or the text itself where YAML cannot read it."""
    try:
        return yaml.load(text, _Loader)
    except yaml.YAMLError:
        return text


@dataclass(frozen=True)
class FrontMatter:
    file: str
    values: dict[str, Any] = field(default_factory=dict)
    places: dict[Keys, str] = field(default_factory=dict)

    def line(self, number: int) -> str:
        return f"{self.file}:{number}"

    def where(self, *keys: str) -> str:
        while keys and keys not in self.places:
            keys = keys[:-1]
        return self.places.get(keys, f"{self.file}:1")

    def validated(self, model: type[ModelT], faults: Faults) -> ModelT:
        """The model without its faulty keys, so that what depends on the others can still be checked."""
        values = _without_blanks(self.values, model)
        is_first_pass = True
        while True:
            try:
                return model.model_validate(values)
            except ValidationError as invalid:
                for error in invalid.errors():
                    keys = tuple(map(str, error["loc"]))
                    if is_first_pass:
                        faults.error(self.where(*keys), _explained(error, keys, model))
                    _drop(values, keys)
                is_first_pass = False


def split_front_matter(text: str, file: str) -> tuple[FrontMatter, str]:
    """The body keeps its line numbers: blank lines stand where the front matter was."""
    if not (block := _BLOCK.match(text)):
        if _OPENING.match(text):
            raise BadInput.at(
                f"{file}:1", "the front matter never ends. Put a line of --- below its last key."
            )
        return FrontMatter(file), text
    front = read_keys(block[2], file, block[1].count("\n") + 1)
    return front, "\n" * block[0].count("\n") + text[block.end() :]


def read_keys(text: str, file: str, first_line: int) -> FrontMatter:
    source = _INDENT.sub(lambda m: m[0].replace("\u3000", "  ").replace("\xa0", " "), text)
    try:
        loader = _Loader(_WIDE_COLON.sub(r"\1: ", source))
        node = loader.get_single_node()
        places = _places(node, (), file, first_line)
        values = loader.construct_document(node) if node else {}
    except yaml.YAMLError as error:
        line = first_line + (mark.line if (mark := getattr(error, "problem_mark", None)) else 0)
        raise BadInput.at(
            f"{file}:{line}",
            "the front matter is not YAML: {cause}. Indent with spaces, put a space after each colon, "
            "and put single quotes around a value that holds a colon or starts with {{.",
            getattr(error, "problem", msg("it holds a control character")),
        ) from None
    if not isinstance(values, dict):
        raise BadInput.at(f"{file}:{first_line}", "the front matter must be lines of `key: value`.")
    return FrontMatter(file, values, places)


def _places(node: yaml.Node | None, parent: Keys, file: str, first_line: int) -> dict[Keys, str]:
    places: dict[Keys, str] = {}
    for key, value in node.value if isinstance(node, yaml.MappingNode) else ():
        where = f"{file}:{first_line + key.start_mark.line}"
        if not isinstance(key, yaml.ScalarNode):
            raise BadInput.at(where, "a value that starts with {{ needs quotes around it: '{{ title }}'.")
        keys = (*parent, key.value)
        if keys in places:
            raise BadInput.at(
                where, "{key} is already set at {place}. Keep one.", ".".join(keys), places[keys]
            )
        if keys in (("version",), ("dataset", "for_prompt")) and isinstance(value, yaml.ScalarNode):
            value.tag = "tag:yaml.org,2002:str"
        places |= {keys: where} | _places(value, keys, file, first_line)
    return places


def _model_in(annotation: Any) -> type[BaseModel] | None:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(_model_in, get_args(annotation))), None)


def _without_blanks(values: dict[str, Any], model: type[BaseModel]) -> dict[str, Any]:
    """A known key with nothing after it is as good as absent."""
    kept = {}
    for key, value in values.items():
        known = model.model_fields.get(key)
        inner = known and _model_in(known.annotation)
        if inner and isinstance(value, dict):
            kept[str(key)] = _without_blanks(value, inner)
        elif value is not None or not known:
            kept[str(key)] = copy.deepcopy(value)
    return kept


def _drop(values: dict[str, Any], keys: Keys) -> None:
    for depth in range(len(keys) - 1, -1, -1):
        parent = dig(values, keys[:depth])
        if isinstance(parent, dict) and keys[depth] in parent:
            del parent[keys[depth]]
            return


def _explained(error: ErrorDetails, keys: Keys, model: type[BaseModel]) -> str:
    name = ".".join(keys)
    if error["type"] == "extra_forbidden":
        for key in keys[:-1]:
            if field := model.model_fields.get(key):  # or else it is a name, as of a panel's member
                model = _model_in(field.annotation) or model
        return msg('there is no key "{name}".{advice}', name, suggestion(keys[-1], model.model_fields))
    if error["type"] == "missing":
        return msg("{name} is missing. Add it.", name)
    if error["type"] in ("model_type", "dict_type"):
        return msg("{name} must hold keys of its own, indented on the lines below it.", name)
    problem = error["msg"].removeprefix("Value error, ").replace("Input should be", "must be")
    return msg("{name} {problem}.", name, problem)
