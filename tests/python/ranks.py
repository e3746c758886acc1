"""Runs a function on several ranks. They are forked, since importing torch takes seconds.

As a program, it is one rank that prints the digests of its batches: ranks.py STORE"""

import hashlib
import multiprocessing
import os
import socket
import sys
import time
import traceback

import graphwell as gw
import numpy as np
import torch
import torch.distributed as dist


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def _main(function, rank, size, port, joins, pipe):
    os.environ.update(MASTER_ADDR="127.0.0.1", MASTER_PORT=str(port), GLOO_SOCKET_IFNAME="lo")
    os.environ.update(RANK=str(rank), LOCAL_RANK=str(rank), WORLD_SIZE=str(size))
    torch.set_num_threads(1)
    try:
        if joins:
            dist.init_process_group("gloo")
        result = function(rank)
        if joins:
            dist.barrier()
    except Exception as error:  # noqa: BLE001
        result = RuntimeError("".join(traceback.format_exception(error)))
    pipe.send(result)


def on_ranks(size, function, joins=True, may_fail=False):
    """Each rank's result, or with may_fail its error, or None if it died. A hang fails the test."""
    context, port, ranks, results = multiprocessing.get_context("fork"), free_port(), [], []
    for rank in range(size):
        ours, theirs = context.Pipe(duplex=False)
        process = context.Process(target=_main, args=(function, rank, size, port, joins, theirs))
        process.start()
        theirs.close()
        ranks.append((process, ours))
    deadline = time.monotonic() + 200
    try:
        for _, pipe in ranks:
            assert pipe.poll(max(deadline - time.monotonic(), 0)), "a rank hangs"
            try:
                results.append(pipe.recv())
            except EOFError:
                results.append(None)
    finally:
        for process, _ in ranks:
            process.kill()
            process.join()
    for result in results:
        if isinstance(result, RuntimeError) and not may_fail:
            raise result
    return results


def digest(*arrays):
    return hashlib.sha1(b"".join(np.asarray(x).tobytes() for x in arrays)).hexdigest()[:12]


def load(store, distributed):
    options = {"batch_size": 32, "shuffle": True, "distributed": distributed}
    return gw.NeighborLoader(store, [4, 3], "train", **options)


def digests(batches):
    return [digest(b.n_id, b.edge_index, b.e_id, b.x, b.y, b.padding) for b in batches]


if __name__ == "__main__":
    dist.init_process_group("gloo")
    loader = load(gw.open(sys.argv[1], memory="7M"), True)
    print(*digests(loader), *digests(loader), loader.report()["plan"]["budget"])
    dist.barrier()
