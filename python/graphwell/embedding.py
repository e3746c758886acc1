"""A learnable embedding table on disk, for nodes without features."""

from typing import Any

import numpy as np
import torch

from ._native import mapped as c_mapped
from ._values import Indices, c_choice, to_integers
from .tensor import Tensor

_CHUNK_VALUES = 1 << 22


class Embedding(torch.nn.Module):  # type: ignore[misc]
    """Like torch.nn.Embedding(sparse=True) with its own Adagrad or SparseAdam. Call `step` after
    each backward pass. Rows are read in `forward`, so they are always the latest.

    `weight` is a writable float32 tensor, in a store or alone. The optimiser's state lies beside
    it, and is taken up again if it is there; Adam's count of steps is in the module's state_dict.
    `reset=True` draws the weights from N(0, 1) and starts afresh."""

    def __init__(
        self,
        weight: Tensor,
        optimizer: str = "adagrad",
        *,
        lr: float | None = None,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float | None = None,
        reset: bool = False,
    ) -> None:
        super().__init__()
        is_adam = c_choice("optimizer", optimizer, ["adagrad", "adam"])
        if weight.dtype != np.float32 or len(weight.shape) != 2 or weight.mode in {"r", "c"}:
            raise ValueError(
                f"an embedding table is a float32 matrix opened r+ or w+, not {weight}"
            )
        self.weight, self.betas = weight, betas
        self.lr = [1e-2, 1e-3][is_adam] if lr is None else lr
        self.eps = [1e-10, 1e-8][is_adam] if eps is None else eps
        self._state = [
            weight.beside(name, fresh=reset)
            for name in [["sum"], ["exp_avg_sq", "exp_avg"]][is_adam]
        ]
        self._gradients: list[tuple[Indices, torch.Tensor]] = []
        self.register_buffer("steps", torch.zeros((), dtype=torch.int64))
        weight[:0] = 0  # From now on, a store's loaders gather its rows at hand-over.
        rows = _CHUNK_VALUES // max(weight.shape[1], 1) + 1
        for first in range(0, len(weight) * reset, rows):
            weight[first : first + rows] = torch.randn(
                min(rows, len(weight) - first), weight.shape[1]
            )

    def forward(self, ids: Any) -> torch.Tensor:
        """The rows of these ids, on the device that the module was moved to."""
        kept = to_integers(ids).copy()
        rows = torch.from_numpy(self.weight[kept])
        if torch.is_grad_enabled():
            rows.requires_grad_().register_hook(
                lambda gradient: self._gradients.append((kept, gradient))
            )
        return rows.to(self.steps.device)

    def step(self) -> None:
        """Applies the gradients that backward passes have left since the last step."""
        gradients, self._gradients = self._gradients, []
        if not gradients:
            return
        ids = np.concatenate([ids.ravel() for ids, _ in gradients])
        pieces = [gradient.reshape(-1, self.weight.shape[1]) for _, gradient in gradients]
        values = (torch.cat(pieces) if len(pieces) > 1 else pieces[0]).contiguous()
        handles = [tensor._handle(writing=True) for tensor in [self.weight, *self._state]]
        pointers = [*(handle.pointer for handle in handles), None][:3]
        step = c_mapped.SparseStep(*pointers, self.lr, self.eps, *self.betas, int(self.steps) + 1)
        c_mapped.step(step, ids.ctypes.data, len(ids), values.data_ptr())
        self.steps += 1

    def zero_grad(self, set_to_none: bool = True) -> None:
        self._gradients = []

    def flush(self) -> None:
        """Makes the weights and the optimiser's state durable."""
        for tensor in [self.weight, *self._state]:
            tensor.flush()
