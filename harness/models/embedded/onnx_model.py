"""A model in 8-bit integers on ONNX Runtime, which picks the processor's instructions at run time.

Whole rows of weights and activations share one scale, so each layer is a plain integer matrix product,
the fastest thing a processor does. A few huge channels would ruin so coarse a scale: both sides are first
turned by the same orthogonal matrix, which spreads them out and leaves the product as it was
(the idea of QuaRot, Ashkboos et al. 2024).
"""

import json
import math
import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from harness.core.language import msg
from harness.models.embedded import CONTEXT, PROMPT_CACHE_MIB, Unusable, usable_cores
from harness.models.embedded.checkpoint import (
    Architecture,
    Tensor,
    converting,
    read_architecture,
    read_checkpoint,
)

Floats = NDArray[np.float32]
GRAPH, WEIGHTS = "model.onnx", "weights.bin"
ROTATED_TOGETHER = 128
ROWS_AT_ONCE = 128
PAGE = 1 << 16  # weights that begin on a page are mapped, not copied
MICROSOFT = "com.microsoft"


def convert(folder: Path, target: Path) -> None:
    checkpoint = read_checkpoint(folder)
    architecture = checkpoint.architecture
    tensors = {weight.gguf_name.removesuffix(".weight"): tensor for weight, tensor in checkpoint.text}
    tensors.setdefault("output", tensors["token_embd"])
    total = sum(tensor.size for tensor in tensors.values()) + tensors["token_embd"].size
    with converting(target, total) as advance:
        target.mkdir()
        with (target / WEIGHTS).open("wb") as file:
            graph = _Graph(architecture, tensors, file, advance)
            (target / GRAPH).write_bytes(graph.build())
    config = architecture.model_dump() | {"end_of_turn": checkpoint.vocabulary.end_of_turn}
    (target / "config.json").write_text(json.dumps(config), encoding="utf-8")
    shutil.copyfile(folder / "tokenizer.json", target / "tokenizer.json")


@cache
def _rotation(width: int) -> Floats:
    """A Hadamard matrix. Its rows get scattered signs, or a constant input would land in one channel."""
    matrix = np.ones((1, 1))
    while len(matrix) < math.gcd(width, ROTATED_TOGETHER):
        matrix = np.block([[matrix, matrix], [matrix, -matrix]])
    signs = np.random.RandomState(0).choice([-1, 1], (len(matrix), 1))
    return np.asarray(signs * matrix / math.sqrt(len(matrix)), np.float32)


def _quantized(tensor: Tensor) -> tuple[NDArray[np.int8], Floats]:
    """The rotated weights, transposed, and the scale of each output."""
    height, width = tensor.shape
    rotation = _rotation(width)
    weights, scales = np.empty((width, height), np.int8), np.empty(height, np.float32)
    for start in range(0, height, ROWS_AT_ONCE):
        end = min(start + ROWS_AT_ONCE, height)
        rows = tensor.read(start * width, (end - start) * width).reshape(-1, len(rotation)) @ rotation
        rows = rows.reshape(-1, width)
        scales[start:end] = np.abs(rows).max(axis=1, initial=1e-20) / 127
        rows /= scales[start:end, None]
        weights[:, start:end] = np.rint(rows, out=rows).astype(np.int8).T
    return weights, scales


class _Graph:
    """Takes new tokens and the keys and values of earlier ones; gives the logits after the last."""

    def __init__(
        self,
        architecture: Architecture,
        tensors: dict[str, Tensor],
        file: BinaryIO,
        advance: Callable[[int], None],
    ) -> None:
        import onnx  # only a conversion needs it

        self._onnx, self._architecture, self._tensors = onnx, architecture, tensors
        self._file, self._advance = file, advance
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []

    def build(self) -> bytes:
        model, helper, kind = self._architecture, self._onnx.helper, self._onnx.TensorProto
        frequencies = model.rope_base ** (-np.arange(0, model.head_size, 2) / model.head_size)
        angles = np.outer(np.arange(_context(model)), frequencies)
        rope = [self._stored(wave(angles).astype(np.float32)) for wave in (np.cos, np.sin)]
        state = self._op("Cast", self._op("Gather", self._embedding(), "tokens"), to=kind.FLOAT)
        for n in range(model.num_hidden_layers):
            state = self._op("Add", state, self._attention(state, n, rope))
            state = self._op("Add", state, self._feed_forward(state, n))
        last = self._op("Gather", state, self._constant([-1], np.int64), axis=1)
        self._op("Identity", *self._linear(self._norm(last, "output_norm"), "output"), outputs=["logits"])

        def floats(name: str, shape: Sequence[int | str]) -> Any:
            return helper.make_tensor_value_info(name, kind.FLOAT, shape)

        memory, shape = range(2 * model.num_hidden_layers), (1, model.key_heads, "context", model.head_size)
        inputs = [
            helper.make_tensor_value_info("tokens", kind.INT64, (1, "new")),
            helper.make_tensor_value_info("last", kind.INT32, (1,)),
            helper.make_tensor_value_info("total", kind.INT32, (1,)),
            *(floats(f"past{n}", shape) for n in memory),
        ]
        outputs = [
            floats("logits", (1, 1, model.vocab_size)),
            *(floats(f"present{n}", shape) for n in memory),
        ]
        graph = helper.make_graph(self._nodes, model.model_type, inputs, outputs, self._constants)
        opsets = [helper.make_opsetid("", 21), helper.make_opsetid(MICROSOFT, 1)]
        return bytes(helper.make_model(graph, ir_version=10, opset_imports=opsets).SerializeToString())

    def _attention(self, state: str, n: int, rope: list[str]) -> str:
        model = self._architecture
        has_rope = model.model_type != "smollm3" or (n + 1) % model.no_rope_layer_interval != 0
        attended = self._op(
            "GroupQueryAttention",
            *self._linear(
                self._norm(state, f"blk.{n}.attn_norm"), *(f"blk.{n}.attn_{part}" for part in "qkv")
            ),
            *(f"past{2 * n}", f"past{2 * n + 1}", "last", "total"),
            *(rope if has_rope else ()),
            outputs=[f"attended{n}", f"present{2 * n}", f"present{2 * n + 1}"],
            domain=MICROSOFT,
            num_heads=model.num_attention_heads,
            kv_num_heads=model.key_heads,
            do_rotary=int(has_rope),
        )
        return self._linear(attended, f"blk.{n}.attn_output")[0]

    def _feed_forward(self, state: str, n: int) -> str:
        gate, up = self._linear(
            self._norm(state, f"blk.{n}.ffn_norm"), f"blk.{n}.ffn_gate", f"blk.{n}.ffn_up"
        )
        silu = self._op("QuickGelu", gate, domain=MICROSOFT, alpha=1.0)
        return self._linear(self._op("Mul", silu, up), f"blk.{n}.ffn_down")[0]

    def _norm(self, state: str, name: str) -> str:
        gains = self._stored(self._tensors[name].read(0, self._architecture.hidden_size))
        return self._op("SimplifiedLayerNormalization", state, gains, epsilon=self._architecture.rms_norm_eps)

    def _linear(self, state: str, *names: str) -> list[str]:
        """Each token has a scale of its own, so its result does not depend on what is read with it."""
        width = self._tensors[names[0]].shape[1]
        rotation = _rotation(width)
        blocks = self._op("Reshape", state, self._constant([-1, len(rotation)], np.int64))
        rotated = self._op("MatMul", blocks, self._stored(rotation))
        rotated = self._op("Reshape", rotated, self._constant([1, -1, width], np.int64))
        peak = self._op("ReduceMax", self._op("Abs", rotated), self._constant([-1], np.int64))
        peak = self._op("Max", peak, self._constant(1e-20, np.float32))
        step, zero = self._constant(1 / 127, np.float32), self._constant(128, np.uint8)
        integers = self._op("QuantizeLinear", self._op("Div", rotated, peak), step, zero)
        products = []
        for name in names:
            weights, scales = (self._stored(part) for part in _quantized(self._tensors[name]))
            product = self._op(
                "MatMulIntegerToFloat", integers, weights, step, scales, zero, domain=MICROSOFT
            )
            products.append(self._op("Mul", product, peak))
        return products

    def _embedding(self) -> str:
        tensor = self._tensors["token_embd"]
        table, step = np.empty(tensor.size, np.float16), ROWS_AT_ONCE * tensor.shape[1]
        for start in range(0, tensor.size, step):
            table[start : start + step] = tensor.read(start, min(step, tensor.size - start))
        return self._stored(table.reshape(tensor.shape))

    def _op(self, kind: str, *inputs: str, outputs: Sequence[str] = (), **attributes: Any) -> str:
        outputs = outputs or [f"{kind}{len(self._nodes)}"]
        self._nodes.append(self._onnx.helper.make_node(kind, inputs, outputs, **attributes))
        return outputs[0]

    def _constant(self, value: object, dtype: type[np.generic]) -> str:
        name = f"constant{len(self._constants)}"
        self._constants.append(self._onnx.numpy_helper.from_array(np.array(value, dtype), name))
        return name

    def _stored(self, array: NDArray[Any]) -> str:
        self._file.write(bytes(-self._file.tell() % PAGE))
        tensor = self._onnx.TensorProto(
            name=f"constant{len(self._constants)}",
            dims=array.shape,
            data_type=self._onnx.helper.np_dtype_to_tensor_dtype(array.dtype),
            data_location=self._onnx.TensorProto.EXTERNAL,
        )
        for key, value in {"location": WEIGHTS, "offset": self._file.tell(), "length": array.nbytes}.items():
            tensor.external_data.add(key=key, value=str(value))
        self._advance(self._file.write(array.data))
        self._constants.append(tensor)
        return str(tensor.name)


def _context(architecture: Architecture) -> int:
    return min(CONTEXT, architecture.max_position_embeddings)


BATCH = 256
FATAL_ONLY = 4


@dataclass(frozen=True, eq=False)
class _Saved:
    tokens: list[int]
    memory: Floats


class Decoder:
    """Predicts the next token. What it has read, lately or for an earlier request, is not read again."""

    def __init__(self, folder: Path) -> None:
        import onnxruntime

        self.architecture = model = read_architecture(folder)
        self.context = _context(model)
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = usable_cores()
        options.log_severity_level = FATAL_ONLY
        # Threads that spin while they wait take the processor from the agent under test.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        try:
            self._session = onnxruntime.InferenceSession(folder / GRAPH, options, ["CPUExecutionProvider"])
        except Exception as error:  # its errors have no base class of their own
            raise Unusable(
                msg(
                    "ONNX Runtime cannot load {folder}. If it is incomplete, "
                    "delete it to have it converted again. Otherwise memory is short.",
                    folder,
                )
            ) from error
        # Keys and values, written in place. Pages that are never touched take no memory.
        shape = (2 * model.num_hidden_layers, 1, model.key_heads, self.context, model.head_size)
        self._memory = np.zeros(shape, np.float32)
        self._binding = self._session.io_binding()
        for n, part in enumerate(self._memory):
            self._binding.bind_input(f"past{n}", "cpu", 0, np.float32, part.shape, part.ctypes.data)
            self._binding.bind_output(f"present{n}", "cpu", 0, np.float32, part.shape, part.ctypes.data)
        self._logits = np.zeros((1, 1, model.vocab_size), np.float32)
        self._binding.bind_output(
            "logits", "cpu", 0, np.float32, self._logits.shape, self._logits.ctypes.data
        )
        self._run = onnxruntime.RunOptions()
        self._run.log_severity_level = FATAL_ONLY
        self._tokens: list[int] = []
        self._saved: list[_Saved] = []

    def begin(self, prompt: list[int]) -> int:
        """Takes up the longest beginning of the prompt that has been read, and gives its length."""
        prompt = prompt[:-1]  # logits come only from a token that is read now
        known = _shared(self._tokens, prompt)
        best = max(self._saved, key=lambda saved: _shared(saved.tokens, prompt), default=None)
        if known < len(self._tokens):
            self._save()
        if best and (length := _shared(best.tokens, prompt)) > known:
            self._memory[..., known:length, :] = best.memory[..., known:length, :]
            known = length
        self._tokens = prompt[:known]
        return known

    def _save(self) -> None:
        room, memory = PROMPT_CACHE_MIB << 20, self._memory[..., : len(self._tokens), :]
        if memory.nbytes > room:
            return
        self._saved = [old for old in self._saved if _shared(old.tokens, self._tokens) < len(old.tokens)]
        while memory.nbytes + sum(old.memory.nbytes for old in self._saved) > room:
            del self._saved[0]
        self._saved.append(_Saved(self._tokens, memory.copy()))

    def logits(self, tokens: list[int], check: Callable[[], None]) -> Floats:
        """`tokens` goes on from the prompt of `begin`. `check` may raise, to stop between batches."""
        while batch := tokens[len(self._tokens) : len(self._tokens) + BATCH]:
            check()
            total = len(self._tokens) + len(batch)
            inputs = {
                "tokens": np.array([batch], np.int64),
                "last": np.array([total - 1], np.int32),
                "total": np.array([total], np.int32),
            }
            for name, value in inputs.items():
                self._binding.bind_cpu_input(name, value)
            self._session.run_with_iobinding(self._binding, self._run)
            self._tokens += batch
        return self._logits.flatten()

    def stop(self) -> None:
        """For good, and from any thread: `logits` raises at once."""
        self._run.terminate = True


def _shared(first: list[int], second: list[int]) -> int:
    differences = (n for n, (a, b) in enumerate(zip(first, second, strict=False)) if a != b)
    return next(differences, min(len(first), len(second)))
