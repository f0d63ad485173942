"""The one architecture that is converted: plain Llama, which SmolLM2 and its fine-tunes have."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, NonNegativeInt, PositiveFloat, PositiveInt, ValidationError

from harness.models.local.checkpoint import read_json
from harness.models.local.unusable import USE_A_GGUF, Unusable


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


class Architecture(BaseModel, frozen=True):
    """config.json. A setting that would be converted wrongly is held to the value that is not."""

    model_type: Literal["llama"]
    hidden_act: Literal["silu"] = "silu"
    attention_bias: Literal[False] = False
    mlp_bias: Literal[False] = False
    rope_scaling: None = None
    quantization_config: None = None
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

    @property
    def key_heads(self) -> int:
        return self.num_key_value_heads or self.num_attention_heads

    @property
    def head_size(self) -> int:
        return self.hidden_size // self.num_attention_heads

    @property
    def rope_base(self) -> float:
        return (self.rope_parameters or self).rope_theta

    def weights(self) -> list[Weight]:
        embedding = (self.vocab_size, self.hidden_size)
        weights = [
            Weight("model.embed_tokens.weight", "token_embd.weight", embedding),
            Weight("model.norm.weight", "output_norm.weight", (self.hidden_size,)),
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
            Weight(f"model.layers.{n}.{hub}.weight", f"blk.{n}.{gguf}.weight", shape, heads)
            for hub, gguf, shape, heads in parts
        ]


def read_architecture(folder: Path) -> Architecture:
    try:
        return Architecture.model_validate(read_json(folder / "config.json"))
    except ValidationError as error:
        first = error.errors()[0]
        found = "missing" if first["type"] == "missing" else repr(first["input"])
        raise Unusable(
            f"this architecture cannot be converted: {'.'.join(map(str, first['loc']))} is {found} in "
            f"config.json. Only plain Llama models such as SmolLM2 can. {USE_A_GGUF}"
        ) from error
