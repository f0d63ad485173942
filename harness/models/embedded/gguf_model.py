"""Safetensors to Q8_0 GGUF for llama.cpp, one tensor at a time."""

import math
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import gguf
import numpy as np
from gguf import GGMLQuantizationType as Format
from numpy.typing import NDArray

from harness.models.embedded.checkpoint import (
    Architecture,
    Tensor,
    Vocabulary,
    Weight,
    converting,
    read_checkpoint,
)

VALUES_AT_ONCE = 1 << 20


def convert(folder: Path, target: Path) -> None:
    checkpoint = read_checkpoint(folder)
    writer = gguf.GGUFWriter(target, checkpoint.architecture.model_type)
    _describe_architecture(writer, checkpoint.architecture)
    _describe_vocabulary(writer, checkpoint.vocabulary, checkpoint.architecture.bos_token_id)
    _write(writer, checkpoint.text, target)


def convert_projector(folder: Path, target: Path) -> None:
    checkpoint = read_checkpoint(folder)
    vision = checkpoint.architecture.vision_config
    assert vision
    writer = gguf.GGUFWriter(target, "clip")
    writer.add_clip_has_vision_encoder(True)
    writer.add_clip_projector_type("idefics3")
    writer.add_vision_projection_dim(checkpoint.architecture.hidden_size)
    writer.add_vision_projector_scale_factor(vision.scale_factor)
    writer.add_vision_image_size(vision.image_size)
    # The hub's code enlarges each picture to as many as 16 tiles, which take minutes on a processor.
    writer.add_vision_preproc_image_size(vision.image_size)
    writer.add_vision_patch_size(vision.patch_size)
    writer.add_vision_embedding_length(vision.hidden_size)
    writer.add_vision_feed_forward_length(vision.intermediate_size)
    writer.add_vision_block_count(vision.num_hidden_layers)
    writer.add_vision_head_count(vision.num_attention_heads)
    writer.add_vision_attention_layernorm_eps(vision.layer_norm_eps)
    writer.add_vision_use_gelu(True)
    writer.add_vision_image_mean([0.5] * 3)
    writer.add_vision_image_std([0.5] * 3)
    _write(writer, checkpoint.vision, target)


def _write(writer: gguf.GGUFWriter, weights: list[tuple[Weight, Tensor]], target: Path) -> None:
    with converting(target, sum(_bytes_of(weight) for weight, _ in weights)) as advance:
        with closing(writer):
            for weight, _ in weights:
                size, kind = _bytes_of(weight), _format_of(weight)
                writer.add_tensor_info(weight.gguf_name, weight.shape, np.dtype(np.float32), size, kind)
            writer.write_header_to_file()
            writer.write_kv_data_to_file()
            writer.write_ti_data_to_file()
        # Written here and not by the writer, which needs a tensor whole and loses the reason a write failed.
        with target.open("ab") as file:
            for weight, tensor in weights:
                file.write(bytes(-file.tell() % gguf.GGUF_DEFAULT_ALIGNMENT))
                for rows in _rows(weight, tensor):
                    advance(file.write(gguf.quantize(rows, _format_of(weight)).tobytes()))
            file.write(bytes(-file.tell() % gguf.GGUF_DEFAULT_ALIGNMENT))


def _format_of(weight: Weight) -> Format:
    block, _ = gguf.GGML_QUANT_SIZES[Format.Q8_0]
    is_multiplied = len(weight.shape) == 2 and "position_embd" not in weight.gguf_name
    return Format.Q8_0 if is_multiplied and weight.shape[1] % block == 0 else Format.F32


def _bytes_of(weight: Weight) -> int:
    return math.prod(gguf.quant_shape_to_byte_shape(weight.shape, _format_of(weight)))


def _rows(weight: Weight, tensor: Tensor) -> Iterator[NDArray[np.float32]]:
    width = weight.shape[-1]
    step = tensor.size // weight.rotary_heads if weight.rotary_heads else VALUES_AT_ONCE // width * width
    for start in range(0, tensor.size, step):
        values = tensor.read(start, min(step, tensor.size - start))
        if weight.rotary_heads:
            # The hub pairs row i of a head with row i + half; llama.cpp pairs neighbours.
            values = values.reshape(2, -1, width).swapaxes(0, 1)
        yield values.reshape(-1, width)


def _describe_architecture(writer: gguf.GGUFWriter, architecture: Architecture) -> None:
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
    writer.add_quantization_version(gguf.GGML_QUANT_VERSION)
    writer.add_vocab_size(architecture.vocab_size)
    writer.add_context_length(architecture.max_position_embeddings)
    writer.add_embedding_length(architecture.hidden_size)
    writer.add_feed_forward_length(architecture.intermediate_size)
    writer.add_block_count(architecture.num_hidden_layers)
    writer.add_head_count(architecture.num_attention_heads)
    writer.add_head_count_kv(architecture.key_heads)
    writer.add_layer_norm_rms_eps(architecture.rms_norm_eps)
    writer.add_rope_dimension_count(architecture.head_size)
    writer.add_rope_freq_base(architecture.rope_base)


def _describe_vocabulary(writer: gguf.GGUFWriter, vocabulary: Vocabulary, first_token: int | None) -> None:
    """No chat template is stored: ours is given at load, so changing it needs no new conversion."""
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(vocabulary.pre_tokenizer)
    writer.add_token_list(vocabulary.tokens)
    writer.add_token_types(vocabulary.kinds)
    writer.add_token_merges(vocabulary.merges)
    writer.add_bos_token_id(vocabulary.end_of_turn if first_token is None else first_token)
    writer.add_eos_token_id(vocabulary.end_of_turn)
    writer.add_add_bos_token(False)
