"""Named tensors in safetensors files, single or sharded."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from . import _native
from ._native import mapped as c_mapped
from ._values import PathLike, Size, borrow, c_dtype, c_size, c_text, to_numpy
from .tensor import Tensor, open_tensor


class Safetensors(Mapping[str, Tensor]):
    """A file, an index such as model.safetensors.index.json, or a folder with either.

    Opening reads the headers only, and each tensor is mapped when it is asked for. `dtypes` has
    the file's own names for them. bfloat16 rows come out as float32, and a scalar as one row."""

    def __init__(self, path: PathLike, mode: str = "r") -> None:
        handle = _native.Handle(c_mapped.safetensors_close)
        c_mapped.safetensors_open(c_text(path), handle.pointer)
        found = c_mapped.Safetensors.from_address(handle.pointer.value or 0)
        tensors = {tensor.name.decode(): tensor for tensor in found.tensors[: found.num_tensors]}
        self.path, self.mode = path, mode
        self.dtypes: dict[str, str] = {name: x.dtype.decode() for name, x in tensors.items()}
        self.shapes = {name: tuple(x.array.shape[: x.array.ndim]) for name, x in tensors.items()}
        self.metadata: dict[str, str] = {
            pair.key.decode(): pair.value.decode() for pair in found.metadata[: found.num_metadata]
        }

    def __getitem__(self, name: str) -> Tensor:
        return open_tensor(self.path, self.mode, name=name)

    def __contains__(self, name: object) -> bool:
        return name in self.shapes

    def __iter__(self) -> Iterator[str]:
        return iter(self.shapes)

    def __len__(self) -> int:
        return len(self.shapes)


def save_safetensors(
    path: PathLike,
    tensors: Mapping[str, Any],
    metadata: Mapping[str, str] | None = None,
    *,
    shard_size: Size | None = None,
) -> None:
    """Writes NumPy's, torch's or Graphwell's tensors, in one step. A path that ends in
    .safetensors.index.json gets shards of `shard_size` (default: 4 GiB) beside it."""
    arrays = {name: to_numpy(value) for name, value in tensors.items()}
    arrays = {
        name: np.require(x, x.dtype.newbyteorder("="), ["C", "A"]) for name, x in arrays.items()
    }
    for name, array in arrays.items():
        c_dtype(array.dtype)
        if array.ndim > _native.MAX_DIMS:
            raise ValueError(f"{name!r} has more than {_native.MAX_DIMS} dimensions")
    named = [_native.Tensor(c_text(name), borrow(array)) for name, array in arrays.items()]
    pairs = [
        c_mapped.Metadata(c_text(key), c_text(value)) for key, value in (metadata or {}).items()
    ]
    contents = c_mapped.SafetensorsContents(
        _native.c_array(_native.Tensor, named),
        len(named),
        _native.c_array(c_mapped.Metadata, pairs),
        len(pairs),
        c_size(shard_size),
    )
    c_mapped.safetensors_write(c_text(path), contents)
