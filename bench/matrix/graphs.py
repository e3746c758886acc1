"""The matrix's graphs. Each is a folder with a store, and the same graph as arrays for the peers,
who get it in the store's order with no numbering to restore."""

import gzip
import json
import mmap
import os
import re
import shutil
import subprocess
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np

from .cases import LATEST_TIME

REAL = {
    "cora": "cora/edges.csv",
    "facebook": "musae-facebook/facebook_edges.csv",
    "tolokers": "tolokers/edges.tsv",
    "slashdot": "snap-slashdot/soc-Slashdot0902.txt.gz",
    "bitcoin": "bitcoin-otc/soc-sign-bitcoinotc.csv",
}
ROW_FLOATS = {"wide": 1024, "cora": 1433}
MOST_SEEDS, CLASSES = 1 << 16, 7


def _generated(folder: Path, command: Path, nodes: int) -> Any:
    sizes = ["--nodes", str(nodes), "--edges", str(20 * nodes), "--features", "1"]
    subprocess.run([command, "generate", folder / "files", *sizes, "--quiet"], check=True)
    edges = np.load(folder / "files/edges.npy")
    shutil.rmtree(folder / "files")
    return edges if len(edges) == 2 else edges.T


def _road(random: Any, side: int = 700) -> Any:
    """A grid that lacks a fifth of its streets."""
    grid = random.permutation(side * side).reshape(side, side)
    pairs = [(grid[:, 1:], grid[:, :-1]), (grid[1:], grid[:-1])]
    edges = np.concatenate([np.stack([a.ravel(), b.ravel()]) for a, b in pairs], 1)
    return edges[:, random.random(edges.shape[1]) < 0.8]


def _hubs(random: Any, nodes: int = 400_000) -> Any:
    """Each node joins two of eight hubs, and two other nodes."""
    others = [random.integers(0, most, nodes) for most in [8, 8, nodes, nodes]]
    return random.permutation(nodes)[np.stack([np.tile(np.arange(nodes), 4), np.hstack(others)])]


def _read(path: Path) -> Any:
    text = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    return np.array(re.findall(rb"^(\d+)[,\t](\d+)", text, re.MULTILINE)).astype(np.int64).T


def make(name: str, data: Path | None, command: Path, folder: Path) -> None:
    import graphwell as gw

    random = np.random.default_rng(0)
    folder.mkdir()
    if name in REAL:
        edges = _read(data / REAL[name])
    elif name in {"road", "hubs"}:
        edges = _road(random) if name == "road" else _hubs(random)
    else:
        edges = _generated(folder, command, 100_000 if name == "wide" else 400_000)
    ids, edges = np.unique(edges.ravel(), return_inverse=True)
    edges = np.sort(edges.reshape(2, -1), 0)
    edges = np.stack(np.divmod(np.unique(edges[0] * len(ids) + edges[1]), len(ids)))
    if name in REAL:
        np.savetxt(folder / "edges.csv", edges.T, "%d", ",")
    gw.create(
        folder / "g.gw",
        edges,
        undirected=True,
        nodes={
            "x": random.random((len(ids), ROW_FLOATS.get(name, 64)), np.float32),
            "thin": random.random((len(ids), 4), np.float32),
            "y": random.integers(0, CLASSES, len(ids)),
        },
        edge_tensors={
            "weight": 1 - random.random(edges.shape[1], np.float32),
            "time": random.integers(0, LATEST_TIME, edges.shape[1]),
        },
        splits={"train": random.permutation(len(ids))[:MOST_SEEDS]},
        progress=False,
    )


def load_into_cache(store: Path) -> None:
    """In huge pages, as an import or a loader leaves it. What is mapped already stays."""
    for path in store.glob("*.npy"):
        with path.open("rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as mapping:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
            mapping.madvise(mmap.MADV_HUGEPAGE)
            mapping[:: mmap.PAGESIZE]


class Graph:
    def __init__(self, folder: Path) -> None:
        self.folder, self.store = folder, folder / "g.gw"
        manifest = json.loads((self.store / "manifest.json").read_text())
        nodes, edges = manifest["node_types"][0], manifest["edge_types"][0]
        named = nodes["tensors"] + nodes["splits"] + edges["tensors"]
        self._arrays = nodes | edges | {item["name"]: item["array"] for item in named}
        self.num_nodes = len(self["offsets"]) - 1

    def file(self, name: str) -> Path:
        return self.store / self._arrays[name]["file"]

    @cache  # noqa: B019 - a graph lives as long as its worker
    def __getitem__(self, name: str) -> Any:
        return np.load(self.file(name))

    @cached_property
    def seeds(self) -> Any:
        slots = self["slots"][self["train"]] if self._arrays.get("slots") else self["train"]
        return slots.astype(np.int64)

    @cached_property
    def edge_index(self) -> Any:
        destinations = np.repeat(np.arange(self.num_nodes), np.diff(self["offsets"].astype(int)))
        return np.stack([self["neighbors"].astype(np.int64), destinations])

    def random_nodes(self, size: int) -> Any:
        """Lists of so many, in all too many for their rows to stay cached."""
        lists = np.clip((1 << 20) // size, 1, 1 << 14)
        return np.random.default_rng(0).integers(0, self.num_nodes, (lists, size))

    def random_edges(self) -> Any:
        return np.random.default_rng(0).integers(0, len(self["neighbors"]), MOST_SEEDS)
