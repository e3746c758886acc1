"""The sampler of kumo-engine, on a table of nodes and one of edges. It always gives each seed a
subgraph of its own. `kumo_samplers.py STORE --index FOLDER` builds what it reads."""

import json
import subprocess
import sys
import tempfile
from itertools import cycle
from pathlib import Path
from typing import Any

import common
import diskgraph
import numpy as np
import pyarrow as pa
import pyarrow.parquet
from common import Timing, measure

arrays = common.Arrays(sys.argv[1])


def describe(name: str, columns: dict[str, Any], folder: Path, **role: Any) -> dict[str, Any]:
    path = folder / f"{name}.parquet"
    pyarrow.parquet.write_table(pa.table(columns), path, use_dictionary=False)
    kind = {"source_dtype": "int", "ingested_dtype": "int64", "semantic_type": "id"}
    return {
        "name": name,
        "columns": [{"name": column, **kind} for column in columns],
        "source": {"type": "parquet", "paths": [str(path)]},
        "source_size": path.stat().st_size,
        **role,
    }


def build_index(index: Path, folder: Path) -> None:
    degrees = np.diff(arrays.load("offsets"))
    nodes = np.arange(len(degrees))
    ends = {"src": nodes.repeat(degrees), "dst": arrays.load("neighbors", np.int64)}
    keys = {f"{end}_fk": {"edge_column": end, "ref_table": "node"} for end in ends}
    tables = [
        describe("node", {"id": nodes}, folder, primary_key="id"),
        describe("edge", ends, folder, edge_table=keys),
    ]
    config = folder / "diskgraph_config.json"
    config.write_text(json.dumps({"dataset_name": "graph", "tables": tables, "num_shards": 1}))
    ingest = Path(diskgraph.__file__).parent / "bin" / "ingest"
    command = [ingest, "--source", config, "--output", index, "--parallel"]
    subprocess.run(command, stdout=sys.stderr, check=True)


def disjoint() -> Timing:
    """The better of one batch at a time on all threads, and a batch on each thread."""
    engine = diskgraph.SamplerEngine(str(arrays.beside(".kumo")), num_threads=common.THREADS)
    relation = json.loads(engine.get_type_mapping())["edge_relations"][0]["name"]
    rule = {"mode": "uniform", "absent_key_policy": "uniform_fallback"}
    layers = [{"fanouts": {relation: {"fanout": fanout, **rule}}} for fanout in common.FANOUTS]
    plan = json.dumps({"layers": layers})

    def make(batch: Any) -> int:
        parts = engine.sample({"node": batch[0]}, plan, fused=False)
        return sum(len(part["batch"]) for part in parts if part["type"] == "edge")

    batches = common.batches(arrays.seeds.astype(np.int64))
    return min(measure(map(make, cycle(batches))), measure(common.on_threads(make, batches)))


if sys.argv[2] == "--index":
    with tempfile.TemporaryDirectory(dir=arrays.store.parent) as temporary:
        build_index(Path(sys.argv[3]), Path(temporary))
common.serve({"disjoint": disjoint})
