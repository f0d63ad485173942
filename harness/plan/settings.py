"""The keys of a plan's and an evaluator prompt's front matter."""

import re
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

PROVIDERS = ("openai", "anthropic", "compatible", "local")
AGENT_KINDS = ("model", "http", "command", "python", "recorded")


def _short_for(key: str) -> BeforeValidator:
    return BeforeValidator(lambda value: value if isinstance(value, dict | BaseModel) else {key: value})


def _any_case(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


def _as_list(value: Any) -> Any:
    items = value if isinstance(value, list | tuple) else [value]
    return [part for item in items for part in re.split(r"\s*[,，、]\s*", str(item).strip()) if part]


def _model_id(value: str) -> str:
    provider, _, name = value.partition("/")
    if provider.lower() not in PROVIDERS or not name.strip():
        raise ValueError(
            f'"{value}" must be openai/ID, anthropic/ID, compatible/ID, local/ID or a name in models.yaml'
        )
    return f"{provider.lower()}/{name.strip()}"


def _url(value: str) -> str:
    if not value.startswith("${"):
        parts = urlsplit(value)
        if parts.scheme not in ("http", "https") or not parts.netloc:
            raise ValueError("must be an address that starts with http:// or https://")
    return value


def _variable_name(value: str) -> str:
    name = value.removeprefix("${").removesuffix("}").removeprefix("$")
    if not re.fullmatch(r"[A-Za-z_]\w*", name):
        raise ValueError(
            "must be the name of an environment variable, such as MY_API_KEY, not the key itself"
        )
    return name


def _share(value: Any) -> float:
    text = str(value).strip().replace("％", "%")
    try:
        share = float(text[:-1]) / 100 if text.endswith("%") else float(text)
    except ValueError:
        share = -1
    if not 0 <= share <= 1:
        raise ValueError("must be a share, such as 5% or 0.05")
    return share


def _arguments(value: Any) -> Any:
    if not isinstance(value, list | tuple) or not value:
        raise ValueError('must be a list of arguments, such as ["python", "agent.py"]. No shell is used')
    return value


def _end_marker(value: Any) -> Any:
    return f"[{value[0]}]" if isinstance(value, list) and len(value) == 1 else value  # YAML's view of [DONE]


Names = Annotated[tuple[str, ...], BeforeValidator(_as_list)]
Share = Annotated[float, BeforeValidator(_share)]
Url = Annotated[str, AfterValidator(_url)]
Amount = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Count = Annotated[int, Field(ge=1)]


class Keys(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True, defer_build=True)


class DatasetSettings(Keys):
    path: str
    sheet: str | None = None
    encoding: str | None = None
    input: Names = ()
    ground_truth: Names = ()
    images: Names = ()
    for_prompt: str | None = None


class Price(Keys):
    """USD a million tokens."""

    input: Amount
    output: Amount
    cached_input: Amount | None = None


class Recorded(Keys):
    column: str
    ok: str | None = None


class Connection(Keys):
    model: Annotated[str, AfterValidator(_model_id)] | None = None
    base_url: Url | None = None
    api_key_env: Annotated[str, AfterValidator(_variable_name)] | None = None
    timeout: Annotated[float, Field(gt=0, allow_inf_nan=False)] | None = None
    retries: Annotated[int, Field(ge=0)] | None = None
    price: Price | None = None
    params: dict[str, Any] = Field(default_factory=dict)
    rpm: Count | None = None
    tpm: Count | None = None
    stream: bool = False
    ca_file: str | None = None
    prompt: str | None = None
    recorded: Annotated[Recorded, _short_for("column")] | None = None

    @property
    def provider(self) -> str:
        return (self.model or "").partition("/")[0]

    @property
    def model_name(self) -> str:
        return (self.model or "").partition("/")[2]


class EventStream(Keys):
    join: Annotated[Literal["concat", "last"], BeforeValidator(_any_case)] = "concat"
    done: Annotated[str, BeforeValidator(_end_marker)] | None = None


class HttpSettings(Keys):
    url: Url
    headers: dict[str, str] = Field(default_factory=dict)
    body: Any = None
    answer: str | None = None
    error: str | None = None
    stream: Annotated[EventStream | None, BeforeValidator(lambda v: {} if v is True else v or None)] = None


class AgentSettings(Connection):
    name: str = "agent"
    user: str | None = None
    http: Annotated[HttpSettings, _short_for("url")] | None = None
    command: Annotated[tuple[str, ...], BeforeValidator(_arguments)] | None = None
    python: str | None = None
    tools: Any = None
    """Read by plan/tools.py, as a case's own are."""
    max_steps: Count = 10
    trace: bool = False

    @property
    def kinds(self) -> list[str]:
        return [kind for kind in AGENT_KINDS if getattr(self, kind) is not None]

    @property
    def tool_name(self) -> str:
        """Providers take only ASCII names for tools."""
        return self.name if re.fullmatch(r"[A-Za-z0-9_-]{1,64}", self.name) else "agent"


class L1Fields(Keys):
    """The verdict fields in which another platform noted L1."""

    format_compliance: str | None = None
    field_completeness: str | None = None


def _l1_fields(value: Any) -> Any:
    names = list(L1Fields.model_fields)
    if isinstance(value, dict):
        short = {"format": names[0], "fields": names[1], "completeness": names[1]}
        return {short.get(key, key): field for key, field in value.items()}
    fields = _as_list(value)
    if len(fields) > len(names):
        raise ValueError("names two fields at most: format compliance, then field completeness")
    return dict(zip(names, fields, strict=False))


class OutputSettings(Keys):
    required: Names = ()
    format: Annotated[Literal["json", "loose_json", "text"], BeforeValidator(_any_case)] = "json"
    l1: Annotated[L1Fields, BeforeValidator(_l1_fields)] = Field(default_factory=L1Fields)


class Settings(Keys):
    dataset: Annotated[DatasetSettings, _short_for("path")] | None = None
    agent: AgentSettings = Field(default_factory=AgentSettings)
    evaluator: Connection = Field(default_factory=Connection)
    assistant: Annotated[Connection, _short_for("model")] | None = None
    output: OutputSettings = Field(default_factory=OutputSettings)
    concurrency: Count = 8
    repeats: Count = 1
    max_unmeasured: Share = 0
    budget: Amount | None = None
    language: Annotated[Literal["en", "zh"], BeforeValidator(_any_case)] | None = None
    pass_score: Share | None = None
    batch: bool = False
    cluster: str | None = None


class PromptSettings(Keys):
    version: str | None = None
    mode: Annotated[Literal["agent", "direct"], BeforeValidator(_any_case)] = "agent"
    arguments: Names = ()
    max_calls: Count = 1
    errors: str = "errors"
    lists: dict[str, str] = Field(default_factory=dict)
