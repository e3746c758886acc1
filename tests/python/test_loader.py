import gc
import multiprocessing
import os
import pickle
import signal
import threading
from itertools import islice

import graphwell as gw
import numpy as np
import pytest
from graphwell import _native
from helpers import process_status


def digest(batches):
    return [(batch.n_id.tobytes(), batch.e_id.tobytes(), batch.x.tobytes()) for batch in batches]


def make_loader(store, **options):
    return gw.NeighborLoader(
        store, [4, 3], "train", **{"batch_size": 16, "shuffle": True, **options}
    )


def test_batches_are_right_writable_and_outlive_everything(graph, store):
    loader = make_loader(store)
    batches = list(loader)
    assert len(batches) == len(loader) == 7
    list(loader)
    del loader
    store.close()
    for batch in batches:
        assert (batch.n_id[batch.edge_index] == graph.edges[:, batch.e_id]).all()
        assert (batch.n_id[: batch.batch_size] == graph.train[batch.input_id]).all()
        assert (batch.x == graph.x[batch.n_id]).all()
        assert (batch["y"] == graph.y[batch.n_id]).all()
        assert (sum(batch.num_sampled_nodes), sum(batch.num_sampled_edges)) == (
            len(batch.n_id),
            len(batch.e_id),
        )
        assert not batch.x.flags.owndata
        batch.x[:] = 0
    assert pickle.loads(pickle.dumps(batches[0])).x.shape == batches[0].x.shape


def test_fields_can_be_left_out(store):
    batch = next(iter(make_loader(store, tensors=["y"], edge_ids=False)))
    assert batch.e_id is None
    assert not hasattr(batch, "x")


def test_epochs_differ_repeat_and_resume(store):
    loader = make_loader(store)
    first, second = digest(loader), digest(loader)
    assert first != second
    again = make_loader(store)
    assert digest(islice(again, 3)) == first[:3]
    resumed = make_loader(store)
    resumed.load_state_dict(again.state_dict())
    assert digest(resumed) == first[3:]
    assert resumed.state_dict() == {"epoch": 1, "batch": 0}
    assert digest(pickle.loads(pickle.dumps(resumed))) == digest(again) == second
    assert loader.report()["batches"] == 7


def test_a_loop_inside_a_loop_leaves_the_outer_alone(store):
    loader, outer = make_loader(store), []
    for batch in loader:
        outer += digest([batch])
        next(iter(loader))
    assert outer == digest(make_loader(store))


def test_sample_is_fresh_unless_seeded(store):
    draws = [digest([store.sample([0, 1], [3, 3], seed=seed)]) for seed in [None, None, 5, 5]]
    assert draws[0] != draws[1]
    assert draws[2] == draws[3]


def test_leaving_a_loop_frees_its_read_ahead(tmp_path):
    edges = np.random.default_rng(0).integers(0, 50000, (2, 500000))
    gw.create(tmp_path / "g", edges, nodes={"x": np.ones((50000, 512), np.float32)})
    loader = gw.NeighborLoader(gw.open(tmp_path / "g", memory="60M"), [5, 5], batch_size=50)
    before = process_status("VmRSS")
    for number, _ in enumerate(loader):
        if number == 50:
            during = process_status("VmRSS")
            break
    assert during - before > 20000
    assert process_status("VmRSS") - before < (during - before) / 3


def test_finalizers_in_a_cycle_may_use_what_is_collected_with_them(store):
    class Trainer:
        def __del__(self):
            seen.append((self.x[[1]].tolist(), len(list(self.loader)), bool(freed)))

    seen, freed, own = [], [], gw.open(store.path)
    x, loader = own["x"], make_loader(own)
    loader._epochs.after_free.add(lambda: freed.append(True))
    loop, expected = iter(loader), (x[[1]].tolist(), len(loader), False)
    next(loop)
    trainer = Trainer()
    vars(trainer).update(x=x, loader=loader, loop=loop, cycle=trainer)
    del own, x, loader, loop, trainer
    gc.collect()
    assert seen == [expected]
    assert freed


def test_memory_is_flat_over_1000_epochs_of_cora(cora):
    loader = gw.NeighborLoader(cora, [10, 10], "train", batch_size=64, shuffle=True)
    sizes = []
    for _ in range(1000):
        assert sum(batch.batch_size for batch in loader) == 140
        sizes.append((process_status("VmRSS"), process_status("Threads")))
    early, late = np.median(sizes[100:200], axis=0), np.median(sizes[-100:], axis=0)
    assert late[0] - early[0] < 8000  # KiB; one batch is 4,000
    assert late[1] <= early[1] + 2


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_goes_on_after_a_fork(store):
    expected = digest(make_loader(store))
    batches = iter(make_loader(store))
    next(batches)

    def child():
        assert digest(batches) == expected[1:]
        assert digest(make_loader(store)) == expected

    process = multiprocessing.get_context("fork").Process(target=child)
    process.start()
    process.join(60)
    assert process.exitcode == 0
    assert digest(batches) == expected[1:]


def test_ctrl_c_stops_an_import_and_leaves_nothing(tmp_path, monkeypatch):
    import_store = _native.importing.import_store

    def interrupt_and_import(*arguments):
        threading.Timer(0.01, os.kill, [os.getpid(), signal.SIGINT]).start()
        import_store(*arguments)

    monkeypatch.setattr(_native.importing, "import_store", interrupt_and_import)
    with pytest.raises(KeyboardInterrupt):
        gw.create(tmp_path / "g", [[0], [1]], num_nodes=100_000_000, order="input")
    assert not list(tmp_path.iterdir())
