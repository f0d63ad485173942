"""The model behind `similarity`. Its reply to two texts is the cosine of their embeddings."""

import asyncio
import json
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from dataclasses import replace
from typing import Any

import numpy as np

from harness.core.calls import CallError, Reply, ScorerCall, Service, Usage, within
from harness.core.errors import BadInput
from harness.core.language import msg
from harness.core.secrets import Secrets, expanded
from harness.core.strict_json import as_text, to_json
from harness.core.text import shorten, well_formed
from harness.core.values import distinct
from harness.models.client import (
    JSON_CONTENT,
    TooLarge,
    headers_of,
    is_success,
    json_or_text,
    open_client,
    read_text,
)
from harness.models.embedded import Unusable
from harness.models.embedded.server import missing_extra
from harness.models.model import Models, keep_secret
from harness.models.prices import cost_of
from harness.models.providers import provider_of
from harness.models.providers.local import model_id
from harness.models.settings import ModelConfig
from harness.models.wires import MISSHAPEN, usage_in

Embed = Callable[[list[str]], Awaitable[tuple[list[Any], Usage | None]]]

_PATH = "/embeddings"
_MOST_REMEMBERED = 2000


async def open_embedder(config: ModelConfig, stack: AsyncExitStack, secrets: Secrets) -> Service:
    """Raises BadInput."""
    provider = provider_of(config.settings)
    embed = _embedded(config) if provider.is_embedded else await _hosted(config, stack, secrets)
    timeout = config.settings.timeout or provider.timeout
    recent: dict[str, Any] = {}  # one reference is often held against many texts

    async def compare(request: ScorerCall) -> Reply:
        texts = json.loads(well_formed(request.text))
        vectors = {text: recent[text] for text in texts if text in recent}
        new = [text for text in distinct(texts) if text not in vectors]
        found, usage = await embed(new) if new else ([], Usage())
        vectors |= dict(zip(new, found, strict=True))
        if len(recent) > _MOST_REMEMBERED:
            recent.clear()
        recent.update(vectors)
        cosine = round(float(vectors[texts[0]] @ vectors[texts[1]]), 6)
        return Reply(text=to_json(cosine), usage=usage, cost=cost_of(config.settings, usage))

    service = Models(stack, secrets).paced(config, lambda request: within(timeout, compare(request)))
    if provider.is_embedded:  # it costs nothing, so no other run need find its replies
        return service
    identity = provider.endpoint(config, stack).identity
    return replace(service, addressee=lambda _: identity)


def _embedded(config: ModelConfig) -> Embed:
    if advice := missing_extra("tokenizers"):
        raise BadInput.at(config.where("model"), advice)
    from harness.models.embedded.encoder import Encoder

    try:
        encoder, one_at_a_time = Encoder(model_id(config)), asyncio.Lock()
    except Unusable as cause:
        raise BadInput.at(config.where("model"), str(cause)) from cause

    async def embed(texts: list[str]) -> tuple[list[Any], Usage]:
        async with one_at_a_time:  # each uses every core
            vectors, tokens = zip(*await asyncio.to_thread(list, map(encoder.embed, texts)), strict=True)
        return list(map(_of_length_one, vectors)), Usage(input_tokens=sum(tokens))

    return embed


async def _hosted(config: ModelConfig, stack: AsyncExitStack, secrets: Secrets) -> Embed:
    connection, endpoint = config.settings, provider_of(config.settings).endpoint(config, stack)
    endpoint = replace(endpoint, base_url=endpoint.base_url.removesuffix(_PATH))
    keep_secret(endpoint, secrets)
    client, params = await stack.enter_async_context(open_client(endpoint)), expanded(connection.params)

    async def embed(texts: list[str]) -> tuple[list[Any], Usage | None]:
        body = to_json({"model": connection.model_name, **params, "input": texts}).encode()
        async with client.call("POST", _PATH, data=body, headers=JSON_CONTENT) as response:
            try:
                data = json_or_text(secrets.hide(await read_text(response)))
            except TooLarge:
                raise CallError("CALL_FAILED", msg("the embedder's reply is too large.")) from None
        if not is_success(response) or (isinstance(data, dict) and data.get("error")):
            refusal = endpoint.provider.refusal(response.status, data, secrets.hide_in(headers_of(response)))
            raise refusal.of_run(endpoint, params) or refusal.of_row()
        try:
            vectors = np.array([each["embedding"] for each in data["data"]], dtype=float)
            if vectors.shape[:-1] != (len(texts),):
                raise ValueError
            usage = usage_in(data, lambda counts: Usage(input_tokens=counts["prompt_tokens"]))
            return list(map(_of_length_one, vectors)), usage
        except MISSHAPEN:
            said = shorten(as_text(data), 200)
            message = msg(
                "these are no embeddings: {said}. Check embedder.base_url and embedder.model.", said
            )
            raise CallError("CALL_FAILED", message, may_pass=True) from None

    return embed


def _of_length_one(vector: Any) -> Any:
    if not (length := np.linalg.norm(vector.astype(float))) > 0:
        raise ValueError(msg("the vector has no direction"))
    return vector / length
