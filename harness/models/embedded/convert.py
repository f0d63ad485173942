"""Safetensors to Q8_0 GGUF, one tensor at a time."""

import errno
import math
import shutil
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import gguf
import numpy as np
from gguf import GGMLQuantizationType as Format
from numpy.typing import NDArray
from rich.console import Console
from rich.progress import Progress

from harness.models.embedded import USE_A_GGUF, Unusable
from harness.models.embedded.checkpoint import (
    Architecture,
    Tensor,
    Vocabulary,
    Weight,
    read_architecture,
    read_tensors,
    read_vocabulary,
)

VALUES_AT_ONCE = 1 << 20


def convert(folder: Path, target: Path) -> None:
    architecture = read_architecture(folder)
    vocabulary = read_vocabulary(folder, architecture.vocab_size)
    weights, tensors = architecture.weights(), read_tensors(folder)
    _check_shapes(weights, tensors)
    total = sum(map(_bytes_of, weights))
    if shutil.disk_usage(target.parent).free < total:
        raise OSError(errno.ENOSPC, f"the disk is too full for its {total / 1e9:.1f} GB")

    progress = Progress(console=Console(stderr=True), redirect_stdout=False, redirect_stderr=False)
    with closing(gguf.GGUFWriter(target, architecture.model_type)) as writer:
        _describe_architecture(writer, architecture)
        _describe_vocabulary(writer, vocabulary, architecture.bos_token_id)
        for weight in weights:
            size, kind = _bytes_of(weight), _format_of(weight)
            writer.add_tensor_info(weight.gguf_name, weight.shape, np.dtype(np.float32), size, kind)
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_ti_data_to_file()
    # Written here and not by the writer, which needs a tensor whole and loses the reason a write failed.
    with target.open("ab") as file, progress:
        task = progress.add_task("Converting the model (once)", total=total)
        for weight in weights:
            file.write(bytes(-file.tell() % gguf.GGUF_DEFAULT_ALIGNMENT))
            for rows in _rows(weight, tensors[weight.hub_name]):
                progress.advance(task, file.write(gguf.quantize(rows, _format_of(weight)).tobytes()))
        file.write(bytes(-file.tell() % gguf.GGUF_DEFAULT_ALIGNMENT))


def _check_shapes(weights: list[Weight], tensors: dict[str, Tensor]) -> None:
    for weight in weights:
        tensor = tensors.get(weight.hub_name)
        if tensor is None or tensor.shape != weight.shape:
            raise Unusable(
                f"the weights do not fit config.json: {weight.hub_name} should have the shape "
                f"{weight.shape}, but is {tensor.shape if tensor else 'missing'}. {USE_A_GGUF}"
            )


def _format_of(weight: Weight) -> Format:
    block, _ = gguf.GGML_QUANT_SIZES[Format.Q8_0]
    return Format.Q8_0 if len(weight.shape) == 2 and weight.shape[1] % block == 0 else Format.F32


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
