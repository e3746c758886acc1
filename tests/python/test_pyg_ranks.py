import contextlib
import io
import os
import runpy
import shutil
import signal
import subprocess
import sys
import threading
from itertools import islice

import graphwell as gw
import numpy as np
import pytest
from helpers import CHECKOUT, ENVIRONMENT, run_python

torch = pytest.importorskip("torch")
pytest.importorskip("torch_geometric")
pytest.importorskip("torch._dynamo")  # which each forked rank's optimiser would import again
from graphwell.pyg import LinkNeighborLoader, NeighborLoader
from ranks import digest, digests, free_port, load, on_ranks
from torch.optim.optimizer import register_optimizer_step_post_hook

EXAMPLE = CHECKOUT / "examples" / "pyg_ddp.py"


@pytest.fixture(scope="module")
def wide(tmp_path_factory):
    """24 MB of features, and two shards of them."""
    random, folder = np.random.default_rng(0), tmp_path_factory.mktemp("ranks")
    nodes = {"x": random.random((6000, 1024), np.float32), "y": np.arange(6000) % 5}
    edges, splits = random.integers(0, 6000, (2, 40000)), {"train": np.arange(385)}
    store = gw.create(folder / "g.gw", edges, nodes=nodes, splits=splits, parts=12)
    store.export(folder, shards=2)
    return store


def shard(store, number):
    return store.path.with_name(f"shard-{number % 2}.gw")


def alone(store, rank, size):
    loader = load(gw.open(store.path), (rank, size))
    return digests(loader) + digests(loader)


@pytest.mark.parametrize("size", [2, 4])
def test_ranks_that_share_sweeps_get_the_batches_of_ranks_that_read_alone(wide, size):
    def run(rank):
        results = []
        for path, memory in [(wide.path, f"{7 * size}M"), (shard(wide, rank), None)]:
            loader = load(gw.open(path, memory=memory), True)
            first = digests(loader)
            loop = iter(loader)
            begun = digests([next(loop), next(loop)])
            state = loader.state_dict()
            del loop
            again = load(gw.open(path, memory=memory), True)
            again.load_state_dict(state)
            results.append(first + begun + digests(again))
            report = again.report()
            assert report["plan"]["shares_sweeps"] and report["sent_bytes"] > 0
            assert (report["read_bytes"] > 0) == bool(memory)
        return results

    assert on_ranks(size, run) == [[alone(wide, rank, size)] * 2 for rank in range(size)]


def test_4097_seeds_on_4_ranks_keep_step_and_count_once(wide):
    def run(rank):
        torch.manual_seed(rank)  # The order is rank 0's all the same.
        store, seen = gw.open(shard(wide, rank)), []
        options = {"batch_size": 1024, "shuffle": True, "distributed": True}
        loader = NeighborLoader(store, [1], torch.arange(4097), **options)
        model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(1024, 1))
        for batch in loader:
            model(batch.x).sum().backward()
            assert np.array_equal(batch.x, wide["x"][batch.n_id])
            seen.append([] if batch.padding else batch.input_id.tolist())
        links = LinkNeighborLoader(store, [1], torch.arange(6).view(2, 3), **options)
        return len(loader), seen, [batch.padding for batch in links]

    lengths, seen, padded_links = zip(*on_ranks(4, run), strict=True)
    assert lengths == (2, 2, 2, 2)
    assert [[*map(len, each)] for each in seen] == [[1024, 1]] + [[1024, 0]] * 3
    assert sorted(seed for each in seen for batch in each for seed in batch) == [*range(4097)]
    assert padded_links == ([False], [False], [False], [True])


def test_ranks_that_split_their_seeds_themselves_are_told_so(wide):
    def run(rank):
        store, own = gw.open(wide.path), torch.arange(rank, 100, 2)
        assert len(NeighborLoader(store, [1], own, batch_size=10)) == 5
        with pytest.raises(ValueError, match="give every rank all the seeds"):
            NeighborLoader(store, [1], own, batch_size=10, distributed=True)
        with pytest.raises(NotImplementedError, match="sampler"):
            NeighborLoader(store, [1], sampler=range(3), distributed=True)
        return digest(next(iter(load(store, True))).n_id)

    assert len(set(on_ranks(2, run))) == 2
    with pytest.raises(RuntimeError, match="init_process_group"):
        load(wide, True)


def test_ranks_keep_step_whenever_they_collect_a_loop_and_are_told_if_one_leaves_early(wide):
    def run(rank):
        store = gw.open(shard(wide, rank))
        loader = NeighborLoader(store, [1], "train", batch_size=32, distributed=True)
        loop = iter(loader)
        next(loop)
        if rank == 0:
            del loop
        with torch.inference_mode():
            assert len(list(loader)) == len(loader)
        with pytest.raises(ValueError, match="rank 0 is beginning .* rank 1 at batch 2 "):
            for _ in range(2):
                list(islice(loader, 1 if rank == 0 else None))

    on_ranks(2, run)


def test_a_loop_may_be_collected_during_its_own_exchange(wide):
    def run(rank):
        store, loops, collected = gw.open(shard(wide, rank)), [], threading.Event()
        exchange, ready = torch.distributed.all_to_all_single, threading.Event()

        def collecting(*arguments):
            if loops and position.batch == 2:
                ready.wait()
                loops.clear()
                collected.set()
            exchange(*arguments)

        torch.distributed.all_to_all_single = collecting
        loader = load(store, True)
        loops.append(iter(loader))
        position = loader._position
        next(loops[0])
        next(loops[0])
        ready.set()
        collected.wait()
        return len(list(loader)) == len(loader)

    assert on_ranks(2, run) == [True, True]


def test_a_killed_rank_fails_the_others_loaders(wide):
    def run(rank):
        for number, _ in enumerate(load(gw.open(shard(wide, rank)), True)):
            if rank == 1 and number == 2:
                os.kill(os.getpid(), signal.SIGKILL)

    first, killed, third = on_ranks(3, run, may_fail=True)
    assert killed is None
    assert "OSError: rank 0 has lost the others" in str(first)
    assert "OSError: rank 2 has lost the others" in str(third)


def train(path_of, checkpoint, size, seed=0, dies_at=None):
    """What the example prints on each rank."""

    def run(rank):
        torch.manual_seed(seed)
        sys.argv = ["", str(path_of(rank)), str(checkpoint)]
        steps = iter(range(1, 1000))

        def maybe_die(*_):
            if next(steps) == dies_at and rank == 1:
                os.kill(os.getpid(), signal.SIGKILL)

        register_optimizer_step_post_hook(maybe_die)
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            runpy.run_path(str(EXAMPLE))
        return printed.getvalue()

    return on_ranks(size, run, joins=False, may_fail=dies_at is not None)


def test_training_on_cora_matches_one_process_and_resumes_after_a_kill(cora, tmp_path):
    cora.export(tmp_path, shards=2)

    def accuracy(printed):
        assert "30 steps; of 1000 seeds" in printed[0]
        return float(printed[0].split()[-1])

    def own_shard(rank):
        return tmp_path / f"shard-{rank}.gw"

    single = accuracy(train(lambda _: cora.path, tmp_path / "one.pt", 1))
    survivor, killed = train(own_shard, tmp_path / "two.pt", 2, dies_at=12)
    assert isinstance(survivor, RuntimeError) and killed is None
    resumed = train(own_shard, tmp_path / "two.pt", 2)
    assert all("resuming after step 8" in printed for printed in resumed)
    assert single > 0.76 and abs(accuracy(resumed) - single) < 0.03


def test_the_example_runs_under_torchrun(graph, tmp_path, monkeypatch):
    splits = {"train": graph.train, "test": np.arange(3)}
    gw.create(tmp_path / "g.gw", graph.edges, nodes={"x": graph.x, "y": graph.y}, splits=splits)
    monkeypatch.setitem(ENVIRONMENT, "GLOO_SOCKET_IFNAME", "lo")
    meeting = ["--master-addr", "127.0.0.1", "--master-port", free_port()]
    arguments = ["--nproc-per-node", 2, EXAMPLE, tmp_path / "g.gw", tmp_path / "c.pt"]
    assert "20 steps; of 3 seeds" in run_python("-m", "torch.distributed.run", *meeting, *arguments)


@pytest.fixture
def two_hosts():
    """Network namespaces that are joined to each other, and to nothing else."""
    names = [f"gw{os.getpid()}{side}" for side in "ab"]

    def ip(line, check=True):
        return subprocess.run(["ip", *line.split()], check=check, capture_output=True).returncode

    if not shutil.which("ip") or ip(f"netns add {names[0]}", check=False):
        pytest.skip("network namespaces cannot be made here")
    try:
        ip(f"netns add {names[1]}")
        ip(f"link add wire netns {names[0]} type veth peer name wire netns {names[1]}")
        for number, name in enumerate(names):
            ip(f"-n {name} address add 192.0.2.{number + 1}/24 dev wire")
            ip(f"-n {name} link set wire up")
            ip(f"-n {name} link set lo up")
        yield names
    finally:
        for name in names:
            ip(f"netns delete {name}", check=False)


def test_two_machines_that_each_see_only_their_shard(wide, two_hosts):
    script = (
        'hostname "$0" && mount -t tmpfs none "$1" && mount -t tmpfs none "$2" && shift 2 && "$@"'
    )
    meeting = {"MASTER_ADDR": "192.0.2.1", "MASTER_PORT": "29500", "GLOO_SOCKET_IFNAME": "wire"}
    ranks = []
    for rank, host in enumerate(two_hosts):
        inside = ["ip", "netns", "exec", host, "unshare", "--uts", "--mount", "sh", "-c", script]
        program = [sys.executable, CHECKOUT / "tests/python/ranks.py", shard(wide, rank)]
        ranks.append(
            subprocess.Popen(
                [*inside, host, wide.path, shard(wide, rank + 1), *program],
                env=ENVIRONMENT | meeting | {"RANK": str(rank), "WORLD_SIZE": "2"},
                stdout=subprocess.PIPE,
                text=True,
            )
        )
    printed = [process.communicate(timeout=200)[0].split() for process in ranks]
    # Each machine has the whole of its own budget.
    assert printed == [[*alone(wide, rank, 2), str(7 << 20)] for rank in range(2)]
