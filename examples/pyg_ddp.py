"""Data-parallel training that resumes from its checkpoint, on GPUs if there are any:

    torchrun --nproc-per-node 2 --max-restarts 3 pyg_ddp.py STORE CHECKPOINT

On several machines, STORE is each machine's own shard, and all must see the CHECKPOINT."""

import os
import sys
from pathlib import Path

import graphwell as gw
import torch
import torch.distributed as dist
from graphwell.pyg import NeighborLoader
from torch.nn.parallel import DistributedDataParallel
from torch_geometric.nn import GraphSAGE

EPOCHS, SEEDS_IN_A_STEP, STEPS_TO_A_CHECKPOINT = 10, 64, 8

dist.init_process_group()
gpu = torch.cuda.is_available()
device = torch.device(f"cuda:{os.environ['LOCAL_RANK']}" if gpu else "cpu")
if gpu:
    torch.cuda.set_device(device)
store, checkpoint = gw.open(sys.argv[1]), Path(sys.argv[2])
shared = {"distributed": True, "device": device, "edge_ids": False}
size = SEEDS_IN_A_STEP // dist.get_world_size()
train = NeighborLoader(store, [10, 10], "train", batch_size=size, shuffle=True, **shared)
test = NeighborLoader(store, [10, 10], "test", batch_size=1024, **shared)

classes = int(store["y"][store.split("train")].max()) + 1
model = GraphSAGE(store["x"].shape[1], 64, 2, out_channels=classes, dropout=0.5).to(device)
optimizer = torch.optim.Adam(model.parameters(), lr=0.01, weight_decay=5e-4)
parts, step = {"model": model, "optimizer": optimizer, "loader": train}, 0
if checkpoint.exists():
    saved = torch.load(checkpoint, map_location=device)
    step = saved["step"]
    for name, part in parts.items():
        part.load_state_dict(saved[name])
    print(f"resuming after step {step}")
parallel = DistributedDataParallel(model)

while step < EPOCHS * len(train):
    for batch in train:
        scores = parallel(batch.x, batch.edge_index)[: batch.batch_size]
        loss = torch.nn.functional.cross_entropy(scores, batch.y[: batch.batch_size])
        optimizer.zero_grad()
        (loss * (not batch.padding)).backward()
        optimizer.step()
        step += 1
        if step % STEPS_TO_A_CHECKPOINT == 0 and dist.get_rank() == 0:
            state = {name: part.state_dict() for name, part in parts.items()}
            torch.save(state | {"step": step}, draft := checkpoint.with_suffix(".new"))
            draft.replace(checkpoint)

model.eval()
counts = torch.zeros(2, dtype=torch.int64, device=device)
with torch.no_grad():
    for batch in test:
        if not batch.padding:
            hits = (model(batch.x, batch.edge_index).argmax(1) == batch.y)[: batch.batch_size]
            counts[0] += hits.sum()
            counts[1] += len(hits)
dist.all_reduce(counts)
if dist.get_rank() == 0:
    print(f"{step} steps; of {counts[1]} seeds, test accuracy {counts[0] / counts[1]:.3f}")
dist.destroy_process_group()
