"""Layers over the whole graph, within the store's budget."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._native import propagation as c_propagation
from ._values import borrow, c_choice, c_integer, c_text, empty, to_nodes
from ._waiting import run_with_progress
from .store import Store, Tensor

Output = NDArray[np.float32] | Tensor


def _run(
    store: Store,
    layers: list[c_propagation.Layer],
    aggregation: int,
    *,
    features: str,
    nodes: Any,
    replace: bool,
    progress: bool,
) -> Output:
    """Gives the last layer's tensor if that is saved, and else its rows."""
    options = c_propagation.PropagateOptions(
        c_text(features), aggregation, _native.c_array(c_propagation.Layer, layers), len(layers)
    )
    options.replace = replace
    if nodes is not None:
        chosen = store.split(nodes) if isinstance(nodes, str) else to_nodes(nodes, store.num_nodes)
        options.nodes, options.num_nodes = chosen.ctypes.data, chosen.size
    rows = None
    if nodes is None and aggregation != c_propagation.CUSTOM and not layers[-1].save_as:
        width = math.prod(store[features].shape[1:])
        rows = empty((store.num_nodes, width), np.dtype(np.float32))
        options.rows = rows.ctypes.data
    handle, outputs = store.handle, _native.Handle(c_propagation.outputs_free)
    run_with_progress(
        lambda report: c_propagation.propagate(
            handle.pointer, options, _native.Resources(progress=report), outputs.pointer
        ),
        show=progress,
    )
    if layers[-1].save_as:
        store.refresh()
        return store[layers[-1].save_as.decode()]
    if rows is not None:
        return rows
    rows = np.empty(c_propagation.outputs_shape(outputs.pointer).shape[:2], np.float32)
    run_with_progress(
        lambda report: c_propagation.outputs_read(
            outputs.pointer, rows.ctypes.data, _native.Resources(progress=report)
        ),
        show=progress,
    )
    return rows


def propagate(
    store: Store,
    hops: int = 1,
    *,
    features: str = "x",
    norm: str = "gcn",
    out: str | Sequence[str] | None = None,
    nodes: Any = None,
    replace: bool = False,
    progress: bool = True,
) -> Output:
    """Multiplies the features by the normalised adjacency matrix, `hops` times.

    `norm` is "gcn" (symmetric with self-loops, as in SGC), "symmetric" (as in SIGN), "mean" or
    "sum". The result is an array with a row for each of `nodes` (indices, a mask or a split's name;
    default: all). With `out` it is a new tensor of the store instead, and with a name for each hop
    every hop is kept."""
    names: list[str | None] = [None] * c_integer("hops", hops, 1, 16)
    if isinstance(out, str):
        names[-1] = out
    elif out is not None:
        if len(out) != hops:
            raise ValueError(f"out has {len(out)} names for {hops} hops")
        names = list(out)
    return _run(
        store,
        [c_propagation.Layer(save_as=None if name is None else c_text(name)) for name in names],
        c_choice("norm", norm, c_propagation.AGGREGATIONS),
        features=features,
        nodes=nodes,
        replace=replace,
        progress=progress,
    )


class _Convolution:
    """A layer as C calls it. Keeps its last rows alive, and its exception."""

    def __init__(self, layer: Callable[[c_propagation.Neighborhood], NDArray[np.float32]]) -> None:
        self.layer = layer
        self.error: BaseException | None = None

    def __call__(self, _context: int, nodes: Any, out: Any, _error: int) -> int:
        try:
            self.rows = self.layer(nodes.contents)
            out[0] = borrow(self.rows)
        except BaseException as error:  # noqa: BLE001 - raised again on the caller's thread
            self.error = error
            return _native.ECANCELED
        return 0


def infer(
    store: Store,
    model: Any,
    *,
    features: str = "x",
    out: str | None = None,
    nodes: Any = None,
    device: Any = None,
    replace: bool = False,
    progress: bool = True,
) -> Output:
    """Applies a PyG model with all the neighbours of every node, one layer at a time.

    `model` is one of PyG's ready models, such as GraphSAGE, GCN or GAT, or a sequence of layers.
    A layer is any `layer(x, edge_index)` that looks one hop far, with its activation. `device`
    defaults to that of the model's parameters. The other arguments and the result are as in
    `propagate`."""
    from ._torch_layers import torch_layers

    with torch_layers(model, device) as layers:
        calls = [_Convolution(layer) for layer in layers]
        c_layers = [c_propagation.Layer(convolve=c_propagation.Convolve(call)) for call in calls]
        c_layers[-1].save_as = None if out is None else c_text(out)
        try:
            return _run(
                store,
                c_layers,
                c_propagation.CUSTOM,
                features=features,
                nodes=nodes,
                replace=replace,
                progress=progress,
            )
        except InterruptedError as canceled:
            raise next((call.error for call in calls if call.error), canceled) from None
