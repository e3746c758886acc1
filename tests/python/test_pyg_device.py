"""The logic of feeding a device, on the CPU, and on a GPU too where there is one."""

import ctypes
import gc
import pickle
from contextlib import nullcontext
from types import SimpleNamespace

import graphwell as gw
import numpy as np
import pytest

torch = pytest.importorskip("torch")
pytest.importorskip("torch_geometric")
from graphwell import _copiers, _feeder
from graphwell.pyg import LinkNeighborLoader, NeighborLoader
from torch_geometric.data import Data

NO_GPU = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")
DEVICES = ["cpu", pytest.param("cuda", marks=NO_GPU)]
OPTIONS = {"batch_size": 40, "shuffle": True}


def make_store(folder, dtype="float32", **settings):
    random = np.random.default_rng(0)
    nodes = {"x": random.standard_normal((6000, 512), np.float32), "y": np.arange(6000)}
    edges = (random.random((2, 40000)) ** [[4], [1]] * 6000).astype(np.int64)
    gw.create(folder / "g.gw", edges, nodes=nodes, dtypes={"x": dtype}, parts=6)
    return gw.open(folder / "g.gw", **settings)


def fields(batch):
    return {
        k: x.tolist() if k != "x" else x.cpu().numpy().tobytes()
        for k, x in batch.items()
        if torch.is_tensor(x)
    }


def epoch(loader):
    torch.manual_seed(1)
    return [fields(batch) for batch in loader]


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(
    ("dtype", "memory"),
    [("float32", None), ("float32", "8M"), ("float16", None), ("bfloat16", "6M"), ("int8", None)],
)
def test_batches_with_held_and_narrow_rows_equal_plain_ones(tmp_path, device, dtype, memory):
    store, seeds = make_store(tmp_path, dtype, memory=memory), torch.arange(400)
    plain = NeighborLoader(store, [3, 3], seeds, **OPTIONS)
    expected, sent = epoch(plain), []
    for cache in [1, "400K", "1G"]:
        loader = NeighborLoader(store, [3, 3], seeds, device=device, device_cache=cache, **OPTIONS)
        assert epoch(loader) == expected
        assert loader([3, 5]).x.device.type == device
        sent.append(loader.report()["used_bytes"])
    widths = {"float32": 2048, "float16": 1024, "bfloat16": 1024, "int8": 516}
    nodes = plain.report()["nodes"]
    assert sent[0] == nodes * (widths[dtype] + 8) and sent[2] == nodes * 8
    held = 400 * 1024 / widths[dtype] / 6000
    assert sent[1] < sent[0] * (1 - 2 * held), "the hottest rows serve more than their share"
    if memory == "8M":  # where x alone is swept
        assert loader.report()["read_bytes"] < plain.report()["read_bytes"] / 2
    assert epoch(pickle.loads(pickle.dumps(loader))) == expected


@pytest.mark.parametrize("device", DEVICES)
def test_links_on_a_device(tmp_path, device):
    store, links = make_store(tmp_path, "float16"), torch.arange(200).view(2, -1)
    options = {**OPTIONS, "neg_sampling": "binary"}
    loader = LinkNeighborLoader(store, [3], links, device=device, device_cache="1M", **options)
    assert epoch(loader) == epoch(LinkNeighborLoader(store, [3], links, **options))


@pytest.mark.parametrize("sampler", [None, range(40)])
def test_held_rows_are_of_the_same_version_as_the_others(tmp_path, sampler):
    store = make_store(tmp_path)
    options = {"batch_size": 40, "sampler": sampler, "device_cache": "100K"}
    loader = NeighborLoader(store, [3], torch.arange(40), **options)
    for version in [1, 2]:
        store["x"] = np.full((6000, 512), version, np.float32)
        (batch,) = loader
        assert batch.x.unique().tolist() == [version if sampler else 1]


class SlowCuda:
    """Stands in for torch.cuda. A copy reads its source as late as CUDA's rules allow."""

    def __init__(self):
        self.pinned, self.pins, self.queued, self.copied_from_pinned = {}, 0, [], 0
        self.Stream = lambda device: SimpleNamespace(device=device, wait_stream=lambda _: None)
        self.device = self.stream = lambda _: nullcontext()
        self.current_stream = lambda _: SimpleNamespace(wait_event=lambda _: None)
        self.cudart, self.check_error = lambda: self, lambda status: None

    def cudaHostRegister(self, block, size, _flags):
        assert block not in self.pinned and block % 4096 == 0
        self.pinned[block] = size
        self.pins += 1

    def cudaHostUnregister(self, block):
        ctypes.string_at(block + self.pinned.pop(block) - 1, 1)  # It is still there.

    def Event(self):
        copies = []

        def record(_stream):
            copies[:], self.queued = self.queued, []

        def synchronize():
            while copies:
                target, address = copies.pop()
                ctypes.memmove(target.data_ptr(), address, target.nbytes)

        return SimpleNamespace(record=record, synchronize=synchronize)

    def copy(self, tensor):
        """It keeps only the address, so a block that is reused too soon spoils the batch."""
        address = 0 if tensor.is_sparse else tensor.data_ptr()
        if not any(0 <= address - block < size for block, size in self.pinned.items()):
            return tensor
        self.queued.append((torch.zeros_like(tensor), address))
        self.copied_from_pinned += 1
        return self.queued[-1][0]


@pytest.fixture
def cuda(monkeypatch):
    fake = SlowCuda()
    monkeypatch.setattr(_copiers, "torch", SimpleNamespace(cuda=fake, strided=torch.strided))
    monkeypatch.setattr(_copiers.CudaCopier, "copy", lambda _, tensor: fake.copy(tensor))
    monkeypatch.setattr(_feeder, "copier_for", lambda _: _copiers.CudaCopier("cpu"))
    monkeypatch.setattr(torch.Tensor, "record_stream", lambda dense, _: dense.data_ptr())
    yield fake
    gc.collect()


def test_blocks_are_pinned_once_kept_while_they_are_copied_and_unpinned(tmp_path, cuda):
    store, seeds = make_store(tmp_path, threads=1), torch.arange(2000)
    expected = epoch(NeighborLoader(store, [3, 3], seeds, **OPTIONS))
    loader = NeighborLoader(store, [3, 3], seeds, device="cuda", **OPTIONS)
    assert epoch(loader) == expected == epoch(loader)
    assert cuda.copied_from_pinned >= 2 * 50 * 5 and 2 <= cuda.pins <= 16

    torch.manual_seed(1)
    loop = iter(loader)
    begun = [fields(next(loop)) for _ in range(3)]
    state = loader.state_dict()
    assert state["batch"] == 3 and loader.report()["batches"] == 4, "one is on its way"
    del loop
    loader.load_state_dict(state)
    assert begun + [fields(batch) for batch in loader] == expected
    del loader
    gc.collect()
    assert not cuda.pinned


def test_sparse_attributes_reach_the_device(cuda):
    data = Data(edge_index=torch.tensor([[1], [0]]), x=torch.eye(3).to_sparse())
    (batch,) = NeighborLoader(data, [1], torch.tensor([0]), device="cuda")
    assert batch.x.to_dense().equal(torch.eye(3)[:2])


def test_rows_that_are_being_learnt_are_not_read_ahead(tmp_path, cuda):
    store = make_store(tmp_path, mode="r+")
    table = torch.zeros(6000, 1, requires_grad=True)
    data = Data(edge_index=torch.zeros(2, 1, dtype=torch.int64), x=table)
    for source in [store, data]:
        loader = NeighborLoader(source, [1], torch.zeros(3, dtype=torch.int64), device="cuda")
        for step, batch in enumerate(loader):
            assert step == 0 or batch.x[0, 0] == step
            store["x"][[0]] = np.full((1, 512), step + 1, np.float32)
            table.data[0] = step + 1
    with pytest.raises(ValueError, match="device_cache"):
        iter(NeighborLoader(store, [1], device="cuda", device_cache="1M"))
