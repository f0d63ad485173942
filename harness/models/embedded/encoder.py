"""The embedded model for `similarity`: a sentence-transformers model of the BERT family.

It is small enough for numpy to run from the hub's own weights, so nothing is converted.
"""

import sys
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, PositiveFloat, PositiveInt, ValidationError
from tokenizers import Tokenizer

from harness.core.language import msg, translated
from harness.models.embedded import Unusable
from harness.models.embedded.checkpoint import WEIGHTS, read_json, read_tensors
from harness.models.embedded.source import download

Array = NDArray[Any]

_WORDS = "embeddings.word_embeddings.weight"
_POOLING = "1_Pooling/config.json"
_FILES = ["config.json", "sentence_bert_config.json", _POOLING, "tokenizer.json", WEIGHTS]


class _Architecture(BaseModel, frozen=True):
    """A setting that would be run wrongly is held to the value that is not."""

    model_type: Literal["bert"]
    hidden_act: Literal["gelu"]
    position_embedding_type: Literal["absolute"] = "absolute"
    pooling_mode_mean_tokens: Literal[True]
    num_hidden_layers: PositiveInt
    num_attention_heads: PositiveInt
    layer_norm_eps: PositiveFloat
    max_seq_length: PositiveInt


class Encoder:
    def __init__(self, model_id: str) -> None:
        """Of a folder or a hub name. Raises Unusable."""
        folder = Path(model_id) if Path(model_id).is_dir() else download(model_id, _snapshot)
        try:
            keys = {key: value for name in _FILES[:3] for key, value in read_json(folder / name).items()}
            self._architecture = _Architecture.model_validate(keys)
        except (Unusable, ValidationError):
            raise Unusable(
                msg(
                    "only a sentence-transformers model of the BERT family, with mean pooling, "
                    "can be embedded. Serve another one yourself, and name it as compatible/ID."
                )
            ) from None
        tensors = read_tensors(folder)
        self._words = tensors.pop(_WORDS)  # four fifths of the model, so its rows stay on the disk
        self._weights = {name: each.read(0, each.size).reshape(each.shape) for name, each in tensors.items()}
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json")).compile()

    def embed(self, text: str) -> tuple[Array, int]:
        """With the number of its tokens. A text past the model's length is read in parts, and not cut off."""
        first, *ids, last = self._tokenizer.encode(text, padding=None, truncation=None).ids
        parts = np.array_split(ids, -(-len(ids) // (self._architecture.max_seq_length - 2)) or 1)
        states = np.concatenate([self._states([first, *part, last]) for part in parts])
        return states.mean(axis=0), len(states)

    def _states(self, ids: list[int]) -> Any:
        width = self._words.shape[1]
        x = np.stack([self._words.read(int(each) * width, width) for each in ids])
        x += self._weights["embeddings.position_embeddings.weight"][: len(ids)]
        x = self._normalised(x + self._weights["embeddings.token_type_embeddings.weight"][0], "embeddings")
        for layer in (f"encoder.layer.{n}" for n in range(self._architecture.num_hidden_layers)):
            attended = self._linear(self._attention(x, layer), f"{layer}.attention.output.dense")
            x = self._normalised(x + attended, f"{layer}.attention.output")
            inner = _gelu(self._linear(x, f"{layer}.intermediate.dense"))
            x = self._normalised(x + self._linear(inner, f"{layer}.output.dense"), f"{layer}.output")
        return x

    def _attention(self, x: Array, layer: str) -> Any:
        by_head = (len(x), self._architecture.num_attention_heads, -1)
        query, key, value = (
            self._linear(x, f"{layer}.attention.self.{name}").reshape(by_head).swapaxes(0, 1)
            for name in ("query", "key", "value")
        )
        scores = query @ key.swapaxes(1, 2) / query.shape[-1] ** 0.5
        weights = np.exp(scores - scores.max(axis=-1, keepdims=True))
        attended = weights @ value / weights.sum(axis=-1, keepdims=True)
        return attended.swapaxes(0, 1).reshape(x.shape)

    def _linear(self, x: Array, name: str) -> Any:
        return x @ self._weights[f"{name}.weight"].T + self._weights[f"{name}.bias"]

    def _normalised(self, x: Array, name: str) -> Any:
        spread = np.sqrt(x.var(axis=-1, keepdims=True) + self._architecture.layer_norm_eps)
        standard = (x - x.mean(axis=-1, keepdims=True)) / spread
        return standard * self._weights[f"{name}.LayerNorm.weight"] + self._weights[f"{name}.LayerNorm.bias"]


def _gelu(x: Array) -> Any:
    """By tanh, as numpy has no erf."""
    return 0.5 * x * (1 + np.tanh(0.7978845608 * x * (1 + 0.044715 * x * x)))


def _snapshot(name: str) -> Path:
    from huggingface_hub import snapshot_download, try_to_load_from_cache

    if not all(isinstance(try_to_load_from_cache(name, file), str) for file in _FILES):
        print(translated(msg("Fetching {name} from the Hugging Face hub (once)", name)), file=sys.stderr)
        return Path(snapshot_download(name, allow_patterns=_FILES))
    return Path(str(try_to_load_from_cache(name, WEIGHTS))).parent
