"""What the peers' training scripts share."""

import json
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch

HIDDEN, DROPOUT = 256, 0.5


def labels_of(store: Path) -> Any:
    tensors = json.loads((store / "manifest.json").read_text())["node_types"][0]["tensors"]
    file = next(tensor["array"]["file"] for tensor in tensors if tensor["name"] == "y")
    return torch.from_numpy(np.load(store / file))


def steps(
    model: Any, batches: Iterable[Any], forward: Callable[[Any], tuple[Any, Any, int]]
) -> Iterator[int]:
    """forward gives a batch's scores, its labels and how many nodes it has."""
    optimizer = torch.optim.Adam(model.parameters(), lr=0.01)
    for batch in batches:
        scores, labels, nodes = forward(batch)
        optimizer.zero_grad()
        torch.nn.functional.cross_entropy(scores, labels).backward()
        optimizer.step()
        yield nodes
