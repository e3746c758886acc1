"""Ranks on loopback that load from one store under one budget: SCRIPT STORE BUDGET RANKS BATCHES

With "alone" after that, they do not share their sweeps."""

import json
import os
import resource
import sys
import tempfile
import time

import graphwell as gw
import torch
import torch.distributed as dist
from common import BATCH_SIZE, FANOUTS


def run(rank: int, meeting: str) -> None:
    path, budget, size, batches = sys.argv[1], sys.argv[2], int(sys.argv[3]), int(sys.argv[4])
    os.environ["GLOO_SOCKET_IFNAME"] = "lo"
    dist.init_process_group("gloo", f"file://{meeting}/store", rank=rank, world_size=size)
    store = gw.open(path, memory=budget)
    seeds = store.split("train")[: batches * BATCH_SIZE]
    before, start = resource.getrusage(resource.RUSAGE_SELF).ru_inblock, time.perf_counter()
    distributed = (rank, size) if "alone" in sys.argv[5:] else True
    loader = gw.NeighborLoader(
        store, FANOUTS, seeds, shuffle=True, edge_ids=False, distributed=distributed
    )
    for _batch in loader:
        pass
    read = 512 * (resource.getrusage(resource.RUSAGE_SELF).ru_inblock - before)
    report = loader.report()
    plan = report["plan"]
    sums = {
        "read_bytes": read / batches,
        "sent_bytes": report["sent_bytes"] / batches,
        "nodes": report["nodes"] / batches,
        "exchanging_ms": 1e3 * report["exchanging_seconds"] / batches / size,
        **{share: plan[share] for share in ["resident", "sampling", "hot_rows", "window"]},
    }
    totals = torch.tensor([*sums.values()], dtype=torch.float64)
    dist.all_reduce(totals)
    if rank == 0:
        ms = 1e3 * (time.perf_counter() - start) / batches
        print(json.dumps(dict(zip(sums, totals.tolist(), strict=True)) | {"ms": ms}), flush=True)


with tempfile.TemporaryDirectory() as folder:
    torch.multiprocessing.start_processes(run, (folder,), int(sys.argv[3]), start_method="fork")
