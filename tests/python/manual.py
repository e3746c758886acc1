"""The code samples of the README and the manual, and the files that they speak of."""

import gzip
import re
import shutil

import graphwell as gw
import numpy as np
from helpers import CHECKOUT

NODES, WIDTH, CLASSES = 300, 8, 3
RANDOM = np.random.default_rng(0)
EDGES = RANDOM.integers(0, NODES, (2, 2000))
X, Y = RANDOM.random((NODES, WIDTH), np.float32), np.arange(NODES) % CLASSES
SPLITS = dict(zip(["train", "val", "test"], np.split(np.arange(NODES), [100, 200]), strict=True))


def samples(language):
    """By page and line."""
    found = {}
    for page in [CHECKOUT / "README.md", *sorted((CHECKOUT / "docs").glob("*.md"))]:
        text = page.read_text()
        for block in re.finditer(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL):
            line = text.count("\n", 0, block.start()) + 1
            found[f"{page.name}:{line}"] = block[1]
    return found


def write_inputs(folder):
    def table(name, *columns, header="", separator=","):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        rows = [separator.join(map(str, row)) for row in zip(*columns, strict=True)]
        text = "\n".join([header] * bool(header) + rows) + "\n"
        (folder / name).write_bytes((gzip.compress if "gz" in name else bytes)(text.encode()))

    for name in ["edges.csv", "newer.csv", "writes.csv", "cites.csv"]:
        table(name, *EDGES, header="src,dst")
    columns = ",".join(f"f{column}" for column in range(WIDTH))
    table("nodes.csv", range(NODES), *X.T, Y, header=f"id,{columns},label")
    table("cora.cites", *EDGES, separator="\t")
    table("cora.content", range(NODES), *X.T, [f"topic{y}" for y in Y], separator="\t")
    for name in ["few.txt", "train.txt"]:
        table(name, range(10))
    arrays = dict.fromkeys(["features", "x", "h", "better"], X) | {"labels": Y} | SPLITS
    for name, array in arrays.items():
        np.save(folder / f"{name}.npy", array)
    raw = {"edge": EDGES, "node-feat": X.T, "node-label": [Y], "num-node-list": [[NODES]]}
    for name, columns in (raw | {"num-edge-list": [[EDGES.shape[1]]]}).items():
        table(f"dataset/ogbn_products/raw/{name}.csv.gz", *columns)
    shutil.copytree(CHECKOUT / "examples", folder / "examples")


def make_store(path):
    nodes = {"x": X, "y": Y}
    return gw.create(path, EDGES, nodes=nodes, splits=SPLITS, edge_splits={"val": 0.1}, parts=3)
