"""Driving GraphBolt's operators so that each node is expanded once, as PyG and Graphwell do."""

from collections.abc import Callable
from typing import Any

import torch
from common import FANOUTS

ONE_EACH = [torch.tensor([fanout]) for fanout in FANOUTS]


def drawing(method: Any, **options: Any) -> Callable[[Any, Any], Any]:
    return lambda nodes, fanout: method(nodes, fanout, **options).sampled_csc


def expand(nodes: Any, draw: Callable[[Any, Any], Any], fanouts: Any = ONE_EACH) -> tuple[Any, int]:
    """The batch's nodes, and how many edges it has."""
    expanded = edges = 0
    for fanout in fanouts:
        sources = draw(nodes[expanded:], fanout).indices
        expanded, edges = len(nodes), edges + len(sources)
        nodes, _, _ = torch.ops.graphbolt.unique_and_compact(sources, nodes[:0], nodes)
    return nodes, edges
