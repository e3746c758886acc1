"""Copying tensors to a device, and knowing when their source may be reused."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from ctypes import c_size_t
from typing import Any

import torch

from ._native import loader as c_loader


class Copier:
    """For any device: a copy is done when it returns."""

    def __init__(self, device: Any) -> None:
        self.device = device

    def prepare(self, batch_address: int) -> None:
        """Called for each batch, before its arrays are copied."""

    def tidy(self) -> None:
        """Called when batches may have been freed."""

    def copy(self, tensor: Any) -> Any:
        return tensor.to(self.device)

    @contextmanager
    def copying(self) -> Iterator[Any]:
        """Gives a mark for the work that is done inside."""
        yield None

    def hand_over(self, mark: Any, tensors: Sequence[Any]) -> None:
        """The caller's later work sees these tensors as they are at the mark."""

    def wait(self, mark: Any) -> None:
        """Returns when the copies before the mark have read their sources."""


class CudaCopier(Copier):
    """The loader's own blocks are the ring of pinned buffers, so nothing is copied on the host."""

    _PORTABLE = 1

    def __init__(self, device: Any) -> None:
        self._stream = torch.cuda.Stream(device)
        super().__init__(self._stream.device)

    def prepare(self, batch_address: int) -> None:
        size = c_size_t()
        if block := c_loader.batch_block_to_pin(batch_address, size):
            with torch.cuda.device(self.device):
                status = torch.cuda.cudart().cudaHostRegister(block, size.value, self._PORTABLE)
            torch.cuda.check_error(status)

    def _unpin(self, block: int) -> None:
        with torch.cuda.device(self.device):
            torch.cuda.cudart().cudaHostUnregister(block)

    def tidy(self, exiting: Any = sys.is_finalizing) -> None:
        if not exiting():
            c_loader.batch_unpin_retired(c_loader.Unpin(self._unpin))

    def copy(self, tensor: Any) -> Any:
        return tensor.to(self.device, non_blocking=True)

    @contextmanager
    def copying(self) -> Iterator[Any]:
        # This waits only for work that is queued already: the next step runs beside the copies.
        self._stream.wait_stream(torch.cuda.current_stream(self.device))
        mark = torch.cuda.Event()
        try:
            with torch.cuda.stream(self._stream):
                yield mark
        finally:
            mark.record(self._stream)

    def hand_over(self, mark: Any, tensors: Sequence[Any]) -> None:
        stream = torch.cuda.current_stream(self.device)
        stream.wait_event(mark)
        for tensor in tensors:
            # Others cannot be recorded. The wait in copying keeps them safe on this stream.
            if getattr(tensor, "layout", None) == torch.strided:
                tensor.record_stream(stream)

    def wait(self, mark: Any) -> None:
        mark.synchronize()


def copier_for(device: Any) -> Copier:
    device = torch.device(device)
    return CudaCopier(device) if device.type == "cuda" else Copier(device)
