"""What the packages share in declaring their keys of a plan, and in finding their kinds."""

import pkgutil
from importlib import import_module
from typing import Annotated, Any, TypeVar
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

from harness.core.language import msg

T = TypeVar("T")


class KeyGroup(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True, defer_build=True)


def short_for(key: str) -> BeforeValidator:
    return BeforeValidator(lambda value: value if isinstance(value, dict | BaseModel) else {key: value})


def any_case(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


def _url(value: str) -> str:
    if not value.startswith("${"):
        parts = urlsplit(value)
        if parts.scheme not in ("http", "https") or not parts.netloc:
            raise ValueError(msg("must be an address that starts with http:// or https://"))
    return value


Url = Annotated[str, AfterValidator(_url)]
Amount = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Count = Annotated[int, Field(ge=1)]


def classes_in(package: str, base: type[T]) -> dict[str, type[T]]:
    """The subclass of `base` that each file of a package defines, by the file's name."""
    found = {}
    for file in pkgutil.iter_modules(import_module(package).__path__):
        module = import_module(f"{package}.{file.name}")
        for member in vars(module).values():
            if isinstance(member, type) and issubclass(member, base) and member.__module__ == module.__name__:
                found[file.name] = member
    return found
