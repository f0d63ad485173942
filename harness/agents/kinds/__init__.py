"""The kinds of agent, a file each, and the keys of `agent` that they add up to."""

from typing import TYPE_CHECKING, Annotated, Any

from pydantic import create_model

from harness.agents.agent import AgentKeys, AgentKind
from harness.core.settings import classes_in, short_for

KINDS: dict[str, type[AgentKind[Any]]] = classes_in(__name__, AgentKind)


def _field(kind: type[AgentKind[Any]]) -> Any:
    setting = Annotated[kind.setting, short_for(kind.short_for)] if kind.short_for else kind.setting
    return setting | None, None


if TYPE_CHECKING:
    _AllKeys = AgentKeys
else:
    _added = {key: _field(kind) for key, kind in KINDS.items() if key not in AgentKeys.model_fields}
    _AllKeys = create_model("_AllKeys", __base__=AgentKeys, **_added)


class AgentSettings(_AllKeys):
    @property
    def kinds(self) -> list[str]:
        return [key for key in KINDS if getattr(self, key) is not None]
