"""The rows of the matrix. Each differs from its group's first in one thing."""

from dataclasses import dataclass, replace

WALK_LENGTH, ROOT_STEPS, LATEST_TIME, HIDDEN = 40, 2, 1 << 20, 64


@dataclass(frozen=True)
class Case:
    job: str
    graph: str = "social"
    size: int = 256  # seeds, links, parts, roots, walks or rows at a time
    fanouts: tuple[int, ...] = (10, 10)
    tensor: str = "x"
    sampler: str = "plain"
    seeds: int | None = None  # in an epoch, if not the whole split


_load, _lookup, _walk = Case("load"), Case("lookup"), Case("walk")
_OTHER_GRAPHS = ["road", "hubs", "cora", "facebook", "tolokers", "slashdot"]
_SAMPLERS = ["weighted", "temporal", "disjoint", "labor", "links"]

CASES = {
    "load": _load,
    **{f"load, {name}": replace(_load, graph=name) for name in _OTHER_GRAPHS},
    "load, 16 B rows": replace(_load, tensor="thin"),
    "load, 4 KiB rows": replace(_load, graph="wide"),
    **{f"load, batch {size}": replace(_load, size=size) for size in [1, 64, 8192]},
    "load, 4 hops": replace(_load, fanouts=(10, 5, 5, 5)),
    "load, cora, epochs of 140": replace(_load, graph="cora", size=64, seeds=140),
    **{f"load, {name}": replace(_load, sampler=name) for name in _SAMPLERS},
    "load, temporal, bitcoin": replace(_load, graph="bitcoin", sampler="temporal"),
    "load, clusters": replace(_load, sampler="clusters", size=4, fanouts=()),
    "load, saint": replace(_load, sampler="saint", size=2000, fanouts=()),
    "load, saint, hubs": Case("load", "hubs", 2000, (), sampler="saint"),
    "first batch": Case("start"),
    "first batch, cora": Case("start", "cora", 64),
    **{f"sample {size}": Case("sample", size=size) for size in [1, 64, 8192]},
    **{f"walk {size}": replace(_walk, size=size) for size in [1, 64, 8192]},
    **{f"walk 8192, {name}": Case("walk", name, 8192) for name in ["road", "hubs"]},
    **{f"node2vec {size}": replace(_walk, size=size, sampler="node2vec") for size in [64, 8192]},
    "node2vec 8192, hubs": Case("walk", "hubs", 8192, sampler="node2vec"),
    **{f"look up {size}": replace(_lookup, size=size) for size in [1, 64, 1000, 100000]},
    "look up 1000, 16 B rows": replace(_lookup, size=1000, tensor="thin"),
    "look up 1000, 4 KiB rows": replace(_lookup, size=1000, graph="wide"),
    **{f"embed {size}": Case("embed", size=size) for size in [64, 8192]},
    **{f"propagate, {name}": Case("propagate", name) for name in ["facebook", "road", "hubs"]},
    "train": Case("train"),
    "train, cora": Case("train", "cora", 64),
    **{f"import, {name}": Case("import", name) for name in ["cora", "slashdot"]},
}
