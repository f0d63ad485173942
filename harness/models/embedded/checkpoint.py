"""Reads a model as the hub has it: its safetensors, architecture and tokenizer."""

import errno
import json
import math
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
from gguf import TokenType
from numpy.typing import NDArray
from pydantic import BaseModel, NonNegativeInt, PositiveFloat, PositiveInt, ValidationError, field_validator

from harness.core.language import msg, translated
from harness.models.embedded import USE_A_GGUF, Unusable

WEIGHTS = "model.safetensors"
INDEX = "model.safetensors.index.json"
STORED_AS: dict[str, np.dtype[Any]] = {
    "BF16": np.dtype("<u2"),
    "F16": np.dtype("<f2"),
    "F32": np.dtype("<f4"),
}
LONGEST_HEADER = 100_000_000


@dataclass(frozen=True)
class Tensor:
    name: str
    dtype: str
    shape: tuple[int, ...]
    file: Path
    offset: int

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def read(self, start: int, count: int) -> NDArray[np.float32]:
        """A flat run of values."""
        stored = STORED_AS[self.dtype]
        values = np.fromfile(self.file, stored, count, offset=self.offset + start * stored.itemsize)
        if self.dtype == "BF16":
            return (values.astype(np.uint32) << 16).view(np.float32)
        return values.astype(np.float32)


def read_json(path: Path) -> dict[str, Any]:
    try:
        content = json.loads(path.read_bytes())
    except OSError as error:
        raise Unusable(
            msg(
                "{path} cannot be read: {cause}. A model's folder holds config.json, "
                "tokenizer.json and its safetensors.",
                path,
                error.strerror,
            )
        ) from error
    except ValueError as error:
        raise damaged(path) from error
    if not isinstance(content, dict):
        raise damaged(path)
    return content


def damaged(path: Path) -> Unusable:
    return Unusable(msg("{path} is damaged or incomplete. Delete it and download it again.", path))


def weight_files(folder: Path) -> list[str]:
    if not (folder / INDEX).is_file():
        return [WEIGHTS]
    files = read_json(folder / INDEX).get("weight_map")
    if not isinstance(files, dict):
        raise damaged(folder / INDEX)
    return sorted({str(file) for file in files.values()})


def read_tensors(folder: Path) -> dict[str, Tensor]:
    tensors = {}
    for file in weight_files(folder):
        path = folder / file
        try:
            tensors.update({tensor.name: tensor for tensor in _tensors_in(path)})
        except OSError as error:
            raise Unusable(
                msg("{path} cannot be read: {cause}. Put the weights there.", path, error.strerror)
            ) from error
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise damaged(path) from error
    return tensors


def _tensors_in(path: Path) -> list[Tensor]:
    with path.open("rb") as file:
        length = int.from_bytes(file.read(8), "little")
        if length > LONGEST_HEADER:
            raise damaged(path)
        header = json.loads(file.read(length))
    header.pop("__metadata__", None)
    header.pop("embeddings.position_ids", None)  # BERT's count from 0, which is no weight
    tensors = [
        Tensor(name, entry["dtype"], tuple(entry["shape"]), path, 8 + length + entry["data_offsets"][0])
        for name, entry in header.items()
    ]
    file_size = path.stat().st_size
    for tensor in tensors:
        if tensor.dtype not in STORED_AS:
            raise Unusable(
                msg("weights of type {dtype} cannot be converted. {advice}", tensor.dtype, USE_A_GGUF)
            )
        if tensor.offset + tensor.size * STORED_AS[tensor.dtype].itemsize > file_size:
            raise damaged(path)
    return tensors


@dataclass(frozen=True)
class Weight:
    """A tensor that the architecture calls for. `rotary_heads` is set for queries and keys."""

    hub_name: str
    gguf_name: str
    shape: tuple[int, ...]
    rotary_heads: int = 0


class Rope(BaseModel, frozen=True):
    rope_type: Literal["default"] = "default"
    rope_theta: PositiveFloat


class Vision(BaseModel, frozen=True):
    """SmolVLM's picture encoder. The defaults are those of the hub's own code."""

    model_type: Literal["idefics3", "idefics3_vision"]
    hidden_act: Literal["gelu_pytorch_tanh"] = "gelu_pytorch_tanh"
    hidden_size: PositiveInt = 1152
    intermediate_size: PositiveInt = 3072
    num_hidden_layers: PositiveInt = 12
    num_attention_heads: PositiveInt = 16
    image_size: PositiveInt = 224
    patch_size: PositiveInt = 32
    layer_norm_eps: PositiveFloat = 1e-6
    scale_factor: PositiveInt = 2

    def weights(self, text_width: int) -> list[Weight]:
        width, inner, patch = self.hidden_size, self.intermediate_size, self.patch_size
        parts = [
            ("embeddings.patch_embedding", "patch_embd", (width, 3, patch, patch)),
            ("post_layernorm", "post_ln", (width,)),
        ]
        layer = [
            ("layer_norm1", "ln1", (width,)),
            ("layer_norm2", "ln2", (width,)),
            *((f"self_attn.{part}_proj", f"attn_{part}", (width, width)) for part in ("q", "k", "v", "out")),
            ("mlp.fc1", "ffn_up", (inner, width)),
            ("mlp.fc2", "ffn_down", (width, inner)),
        ]
        for n in range(self.num_hidden_layers):
            parts += [(f"encoder.layers.{n}.{hub}", f"blk.{n}.{gguf}", shape) for hub, gguf, shape in layer]
        positions = ((self.image_size // patch) ** 2, width)
        projection = (text_width, width * self.scale_factor**2)
        return [
            Weight(
                "model.vision_model.embeddings.position_embedding.weight", "v.position_embd.weight", positions
            ),
            Weight("model.connector.modality_projection.proj.weight", "mm.model.fc.weight", projection),
            *(
                Weight(f"model.vision_model.{hub}.weight", f"v.{gguf}.weight", shape)
                for hub, gguf, shape in parts
            ),
            *(
                Weight(f"model.vision_model.{hub}.bias", f"v.{gguf}.bias", shape[:1])
                for hub, gguf, shape in parts
            ),
        ]


class Architecture(BaseModel, frozen=True):
    """config.json. A setting that would be converted wrongly is held to the value that is not."""

    model_type: Literal["llama", "smollm3"]
    hidden_act: Literal["silu"] = "silu"
    attention_bias: Literal[False] = False
    mlp_bias: Literal[False] = False
    rope_scaling: None = None
    quantization_config: None = None
    use_sliding_window: Literal[False] = False
    no_rope_layer_interval: Literal[4] = 4
    vocab_size: PositiveInt
    hidden_size: PositiveInt
    intermediate_size: PositiveInt
    num_hidden_layers: PositiveInt
    num_attention_heads: PositiveInt
    num_key_value_heads: PositiveInt | None = None
    max_position_embeddings: PositiveInt
    rms_norm_eps: PositiveFloat = 1e-6
    rope_theta: PositiveFloat = 10_000
    rope_parameters: Rope | None = None
    tie_word_embeddings: bool = False
    bos_token_id: NonNegativeInt | None = None
    no_rope_layers: list[int] | None = None
    vision_config: Vision | None = None

    @field_validator("no_rope_layers")
    @classmethod
    def _every_fourth_layer_has_no_rope(cls, layers: list[int] | None) -> list[int] | None:
        if any(bool(has_rope) != bool(n % 4) for n, has_rope in enumerate(layers or (), 1)):
            raise ValueError("llama.cpp knows only this pattern")
        return layers

    @property
    def key_heads(self) -> int:
        return self.num_key_value_heads or self.num_attention_heads

    @property
    def head_size(self) -> int:
        return self.hidden_size // self.num_attention_heads

    @property
    def rope_base(self) -> float:
        return (self.rope_parameters or self).rope_theta

    @property
    def prefix(self) -> str:
        return "model.text_model" if self.vision_config else "model"

    def weights(self) -> list[Weight]:
        embedding = (self.vocab_size, self.hidden_size)
        weights = [
            Weight(f"{self.prefix}.embed_tokens.weight", "token_embd.weight", embedding),
            Weight(f"{self.prefix}.norm.weight", "output_norm.weight", (self.hidden_size,)),
        ]
        if not self.tie_word_embeddings:
            weights.append(Weight("lm_head.weight", "output.weight", embedding))
        return weights + [weight for n in range(self.num_hidden_layers) for weight in self._layer(n)]

    def _layer(self, n: int) -> list[Weight]:
        width, inner, keys = self.hidden_size, self.intermediate_size, self.key_heads * self.head_size
        parts = [
            ("input_layernorm", "attn_norm", (width,), 0),
            ("self_attn.q_proj", "attn_q", (width, width), self.num_attention_heads),
            ("self_attn.k_proj", "attn_k", (keys, width), self.key_heads),
            ("self_attn.v_proj", "attn_v", (keys, width), 0),
            ("self_attn.o_proj", "attn_output", (width, width), 0),
            ("post_attention_layernorm", "ffn_norm", (width,), 0),
            ("mlp.gate_proj", "ffn_gate", (inner, width), 0),
            ("mlp.up_proj", "ffn_up", (inner, width), 0),
            ("mlp.down_proj", "ffn_down", (width, inner), 0),
        ]
        return [
            Weight(f"{self.prefix}.layers.{n}.{hub}.weight", f"blk.{n}.{gguf}.weight", shape, heads)
            for hub, gguf, shape, heads in parts
        ]


def read_architecture(folder: Path) -> Architecture:
    config = read_json(folder / "config.json")
    text, vision = config.get("text_config"), config.get("vision_config")
    if config.get("model_type") == "idefics3" and isinstance(text, dict) and isinstance(vision, dict):
        config = text | {"vision_config": vision | {"scale_factor": config.get("scale_factor", 2)}}
    try:
        return Architecture.model_validate(config)
    except ValidationError as error:
        first = error.errors()[0]
        found = "missing" if first["type"] == "missing" else repr(first["input"])
        raise Unusable(
            msg(
                "this architecture cannot be converted: {key} is {found} in config.json. Only SmolLM3, "
                "SmolVLM and plain Llama models such as SmolLM2 can. {advice}",
                ".".join(map(str, first["loc"])),
                found,
                USE_A_GGUF,
            )
        ) from error


END_OF_TURN, END_OF_SMOLVLM_TURN = "<|im_end|>", "<end_of_utterance>"
LLAMA3_WORDS = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}"
    r"| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)
# llama.cpp has each way to split text built in, under these names.
PRE_TOKENIZERS: dict[str, list[dict[str, object]]] = {
    "smollm": [
        {"type": "Digits", "individual_digits": True},
        {"type": "ByteLevel", "add_prefix_space": False, "use_regex": True},
    ],
    "smaug-bpe": [
        {"type": "Split", "pattern": {"Regex": LLAMA3_WORDS}, "behavior": "Isolated", "invert": False},
        {"type": "ByteLevel", "add_prefix_space": False, "use_regex": False},
    ],
}


@dataclass(frozen=True)
class Vocabulary:
    pre_tokenizer: str
    tokens: list[str]
    kinds: list[TokenType]
    merges: list[str]
    end_of_turn: int


def read_vocabulary(folder: Path, size: int) -> Vocabulary:
    path = folder / "tokenizer.json"
    tokenizer = read_json(path)
    try:
        if not (pre_tokenizer := _pre_tokenizer(tokenizer)):
            raise Unusable(
                msg("only models with SmolLM's kind of tokenizer can be converted. {advice}", USE_A_GGUF)
            )
        return _vocabulary(tokenizer, pre_tokenizer, size)
    except (LookupError, TypeError, AttributeError, ValueError) as error:
        raise damaged(path) from error


def _pre_tokenizer(tokenizer: dict[str, Any]) -> str | None:
    if tokenizer["model"].get("type") != "BPE" or tokenizer.get("normalizer"):
        return None
    if not any(added["content"] == END_OF_TURN for added in tokenizer["added_tokens"]):
        return None
    rules = (tokenizer.get("pre_tokenizer") or {}).get("pretokenizers", [])
    for name, wanted in PRE_TOKENIZERS.items():
        if len(rules) == len(wanted) and all(
            a.items() <= b.items() for a, b in zip(wanted, rules, strict=True)
        ):
            return name
    return None


def _vocabulary(tokenizer: dict[str, Any], pre_tokenizer: str, size: int) -> Vocabulary:
    # The embedding may have more rows than there are tokens.
    tokens, kinds = [f"[PAD{n}]" for n in range(size)], [TokenType.UNUSED] * size
    for token, n in tokenizer["model"]["vocab"].items():
        tokens[n], kinds[n] = token, TokenType.NORMAL
    for added in tokenizer["added_tokens"]:
        tokens[added["id"]] = added["content"]
        kinds[added["id"]] = TokenType.CONTROL if added["special"] else TokenType.USER_DEFINED
    merges = [merge if isinstance(merge, str) else " ".join(merge) for merge in tokenizer["model"]["merges"]]
    end_of_turn = tokens.index(END_OF_SMOLVLM_TURN if END_OF_SMOLVLM_TURN in tokens else END_OF_TURN)
    return Vocabulary(pre_tokenizer, tokens, kinds, merges, end_of_turn)


@dataclass(frozen=True)
class Checkpoint:
    architecture: Architecture
    vocabulary: Vocabulary
    text: list[tuple[Weight, Tensor]]
    vision: list[tuple[Weight, Tensor]]


def read_checkpoint(folder: Path) -> Checkpoint:
    architecture = read_architecture(folder)
    vocabulary = read_vocabulary(folder, architecture.vocab_size)
    tensors, vision = read_tensors(folder), architecture.vision_config
    return Checkpoint(
        architecture,
        vocabulary,
        text=_matched(architecture.weights(), tensors),
        vision=_matched(vision.weights(architecture.hidden_size), tensors) if vision else [],
    )


def _matched(weights: list[Weight], tensors: dict[str, Tensor]) -> list[tuple[Weight, Tensor]]:
    for weight in weights:
        tensor = tensors.get(weight.hub_name)
        if tensor is None or tensor.shape != weight.shape:
            raise Unusable(
                msg(
                    "the weights do not fit config.json: {hub_name} should have the shape {shape}, "
                    "but is {found}. {advice}",
                    weight.hub_name,
                    weight.shape,
                    tensor.shape if tensor else msg("missing"),
                    USE_A_GGUF,
                )
            )
    return [(weight, tensors[weight.hub_name]) for weight in weights]


@contextmanager
def converting(target: Path, size: int) -> Iterator[Callable[[int], None]]:
    """Makes sure of the room, and yields a way to count the bytes written."""
    from rich.console import Console
    from rich.progress import Progress

    if shutil.disk_usage(target.parent).free < size:
        raise OSError(errno.ENOSPC, msg("the disk is too full for its {size:.1f} GB", size / 1e9))
    with Progress(console=Console(stderr=True), redirect_stdout=False, redirect_stderr=False) as progress:
        task = progress.add_task(translated(msg("Converting the model (once)")), total=size)
        yield lambda written: progress.advance(task, written)
