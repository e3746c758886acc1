"""PyG's layers, applied to the neighbourhoods that whole-graph inference hands out."""

import inspect
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch_geometric.nn import GCNConv, MessagePassing
from torch_geometric.nn.models.basic_gnn import BasicGNN
from torch_geometric.typing import OptPairTensor, PairTensor

from ._native.propagation import Neighborhood
from ._values import view

# A step takes x, edge_index and the number of targets, and gives at least the targets' rows.
Step = Callable[[Any, Any, int], Any]


def _narrowed(conv: Any, x: Any, targets: int) -> Any:
    """A layer that takes sources and targets apart does no work for the sources' own rows."""
    if not isinstance(conv, MessagePassing):
        return x
    parameter = next(iter(inspect.signature(conv.forward).parameters.values()))
    forms = getattr(parameter.annotation, "__args__", ())
    return (x, x[:targets]) if OptPairTensor in forms or PairTensor in forms else x


def _own_step(layer: Any, x: Any, edge_index: Any, targets: int) -> Any:
    return layer(_narrowed(layer, x, targets), edge_index)


def _ready_step(model: Any, number: int, x: Any, edge_index: Any, targets: int) -> Any:
    x = _narrowed(model.convs[number], x, targets)
    return model.inference_per_layer(number, x, edge_index, targets)


def _steps_of(model: Any) -> list[Step]:
    if isinstance(model, BasicGNN):
        if model.jk_mode not in (None, "last"):
            raise ValueError(f"jk={model.jk_mode!r} needs all layers at once")
        return [partial(_ready_step, model, number) for number in range(model.num_layers)]
    if isinstance(model, list | tuple | torch.nn.ModuleList) and len(model) > 0:
        return [partial(_own_step, layer) for layer in model]
    raise TypeError("give a model such as PyG's GraphSAGE, or a list of layer(x, edge_index)")


class _Adapter:
    """While a step runs, every module that it calls is in evaluation mode, and a GCNConv gets the
    whole graph's degrees. A hook finds them, since a layer may be any function."""

    def __init__(self) -> None:
        self.thread: int | None = None
        self.degrees: Any = None
        self.in_training: set[Any] = set()
        self.normalizing: set[Any] = set()

    def __call__(self, module: Any, arguments: tuple[Any, ...]) -> tuple[Any, ...] | None:
        if threading.get_ident() != self.thread:
            return None
        if module.training:
            self.in_training.add(module)
            module.training = False
        if not (isinstance(module, GCNConv) and module.add_self_loops and len(arguments) == 2):
            return None
        self.normalizing.add(module)
        module.normalize = False
        x, edge_index = arguments
        loops = torch.arange(len(x), device=x.device).expand(2, -1)
        edge_index = torch.cat([edge_index[:, edge_index[0] != edge_index[1]], loops], dim=1)
        return x, edge_index, (self.degrees + 1).rsqrt()[edge_index].prod(dim=0).to(x.dtype)

    def restore(self) -> None:
        for module in self.in_training:
            module.training = True
        for module in self.normalizing:
            module.normalize = True


class _Layer:
    def __init__(self, number: int, step: Step, adapter: _Adapter, device: Any) -> None:
        self.number, self.step, self.adapter, self.device = number, step, adapter, device
        self.checked = False

    def _tensor(self, address: int, shape: tuple[int, ...], code: str) -> Any:
        return torch.from_numpy(view(None, address, shape, code)).to(self.device)

    def _check_reach(self, width: int, targets: int = 32) -> None:
        """A neighbourhood lacks its sources' own in-edges, so those must make no difference."""
        x = torch.rand(3 * targets, width, generator=torch.Generator().manual_seed(0))
        nearer = torch.arange(2 * targets, device=self.device)
        chains = torch.stack([nearer + targets, nearer])
        self.adapter.degrees = torch.ones(len(x), device=self.device)
        plain, extended = (
            self.step(x.to(self.device, copy=True), edges, 2 * targets)[:targets]
            for edges in (chains[:, :targets].contiguous(), chains)
        )
        self.checked = True
        if (plain - extended).abs().max() > 1e-4 * plain.abs().max():
            raise ValueError(
                f"layer {self.number} looks further than one hop, counts its neighbours' edges or "
                "is random, so it cannot be applied to the graph in pieces"
            )

    def __call__(self, nodes: Neighborhood) -> NDArray[np.float32]:
        self.adapter.thread = threading.get_ident()
        with torch.no_grad():
            if not self.checked:
                self._check_reach(nodes.width)
            x = self._tensor(nodes.x, (nodes.num_nodes, nodes.width), "<f4")
            edge_index = self._tensor(nodes.edge_index, (2, nodes.num_edges), "<i8")
            self.adapter.degrees = self._tensor(nodes.degrees, (nodes.num_nodes,), "<f4")
            rows = self.step(x, edge_index, nodes.num_targets)[: nodes.num_targets]
            return np.ascontiguousarray(rows.detach().float().cpu().numpy())


def _device_of(model: Any) -> Any:
    modules = [model] if isinstance(model, torch.nn.Module) else model
    found = (
        parameter.device
        for module in modules
        if isinstance(module, torch.nn.Module)
        for parameter in module.parameters()
    )
    return next(found, "cpu")


@contextmanager
def torch_layers(model: Any, device: Any) -> Iterator[list[_Layer]]:
    steps, adapter = _steps_of(model), _Adapter()
    device = _device_of(model) if device is None else device
    hook = torch.nn.modules.module.register_module_forward_pre_hook(adapter)
    try:
        yield [_Layer(number, step, adapter, device) for number, step in enumerate(steps, 1)]
    finally:
        hook.remove()
        adapter.restore()
