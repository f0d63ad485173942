"""The embedded model, which the run itself serves."""

from collections.abc import Callable
from contextlib import AsyncExitStack

from harness.core.errors import BadInput, Faults
from harness.core.language import msg
from harness.core.text import shown
from harness.models.embedded.server import LocalServer, missing_extra, serve
from harness.models.providers import Endpoint, Provider, Unset
from harness.models.settings import ModelConfig

_PARAMS = {"max_tokens": 512, "temperature": 0}


class Local(Provider):
    about = "embedded"
    retries = 2  # at temperature 0 a fault comes back, and each try is slow
    timeout = 900.0
    is_free = True
    is_embedded = True
    takes_one_call_at_a_time = True  # each uses every core

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self._servers: dict[str, LocalServer] = {}

    def check_keys(self, config: ModelConfig, has_base_url: bool, faults: Faults) -> None:
        if config.settings.base_url:
            problem = msg("a local/ model runs in this process. For a server, use compatible/.")
            faults.error(config.where("base_url"), problem)

    def checks(self, config: ModelConfig) -> list[Callable[[ModelConfig], object]]:
        return [_require_extra, model_id]

    def endpoint(self, config: ModelConfig, stack: AsyncExitStack) -> Endpoint:
        if (model := model_id(config)) not in self._servers:
            self._servers[model] = stack.enter_context(serve(model))
        server = self._servers[model]
        connection = config.settings.model_copy(update={"params": _PARAMS | config.settings.params})
        return Endpoint(
            config.role, connection, self, server.base_url, server.api_key, weights=server.weights
        )

    def sees_images(self, config: ModelConfig) -> bool:
        from harness.models.embedded.source import sees_images

        return sees_images(config.path(config.settings.model_name))

    def host(self, config: ModelConfig) -> str:
        return config.settings.model_name


def _require_extra(config: ModelConfig) -> None:
    if advice := missing_extra():
        raise Unset.at(config.where("model"), advice)


def model_id(config: ModelConfig) -> str:
    """A whole path or a whole hub name, so that two spellings of one model are equal."""
    from harness.models.embedded.source import DEFAULT_OWNER, HUB_NAME

    name, where = config.settings.model_name, config.where("model")
    try:
        path = config.path(name)
        if path.exists():
            return str(path.resolve())
    except (OSError, RuntimeError) as error:
        raise BadInput.at(where, "the model's path cannot be read ({problem}). Check it.", error) from None
    if path.suffix.lower() == ".gguf" or not HUB_NAME.fullmatch(name):
        raise BadInput.at(
            where,
            "there is no file or folder {path}. Give a .gguf file, a folder of safetensors, "
            "or a hub name such as SmolLM3-3B.",
            shown(path),
        )
    return name if "/" in name else f"{DEFAULT_OWNER}/{name}"
