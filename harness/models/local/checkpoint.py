"""Reads a folder of safetensors. The `safetensors` library cannot give bfloat16 to numpy."""

import json
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from harness.models.local.unusable import USE_A_GGUF, Unusable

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
            f"{path} cannot be read: {error.strerror}. "
            "A model's folder holds config.json, tokenizer.json and its safetensors."
        ) from error
    except ValueError as error:
        raise damaged(path) from error
    if not isinstance(content, dict):
        raise damaged(path)
    return content


def damaged(path: Path) -> Unusable:
    return Unusable(f"{path} is damaged or incomplete. Delete it and download it again.")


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
            raise Unusable(f"{path} cannot be read: {error.strerror}. Put the weights there.") from error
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
    tensors = [
        Tensor(name, entry["dtype"], tuple(entry["shape"]), path, 8 + length + entry["data_offsets"][0])
        for name, entry in header.items()
    ]
    file_size = path.stat().st_size
    for tensor in tensors:
        if tensor.dtype not in STORED_AS:
            raise Unusable(f"weights of type {tensor.dtype} cannot be converted. {USE_A_GGUF}")
        if tensor.offset + tensor.size * STORED_AS[tensor.dtype].itemsize > file_size:
            raise damaged(path)
    return tensors
