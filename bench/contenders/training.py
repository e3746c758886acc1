"""What the peers' training scripts share."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import torch
from common import Timing, measure


def measure_steps(
    model: Any, batches: Iterable[Any], forward: Callable[[Any], tuple[Any, Any, int]]
) -> Timing:
    """forward gives a batch's scores, its labels and how many nodes it has."""
    optimizer = torch.optim.Adam(model.parameters(), lr=0.01)

    def steps() -> Iterator[int]:
        for batch in batches:
            scores, labels, nodes = forward(batch)
            optimizer.zero_grad()
            torch.nn.functional.cross_entropy(scores, labels).backward()
            optimizer.step()
            yield nodes

    return measure(steps(), seconds=3, together=1, cap=15)
