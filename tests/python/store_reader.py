"""A reader that knows only docs/format.md. It gives everything by node index and input row."""

import ctypes
import json
from pathlib import Path

import numpy as np

_xxh3 = ctypes.CDLL("libxxhash.so.0").XXH3_64bits
_xxh3.argtypes, _xxh3.restype = (ctypes.c_char_p, ctypes.c_size_t), ctypes.c_uint64


def checksum(data):
    return f"{_xxh3(data, len(data)):016x}"


class Reader:
    def __init__(self, path):
        self.path = Path(path)
        text = (self.path / "manifest.json").read_bytes()
        manifest = json.loads(text)
        assert (manifest["format"], manifest["version"]) == ("graphwell", 1)
        assert manifest["checksum"] == checksum(text[:-37])
        self.shard = manifest.get("shard")
        self.node_types, self.edge_types = manifest["node_types"], manifest["edge_types"]

    def array(self, entry):
        data = (self.path / entry["file"]).read_bytes()[4096:]
        assert entry.get("unsealed") or entry["xxh3"] == checksum(data)
        if entry["dtype"] == "bfloat16":
            values = (np.frombuffer(data, "<u2").astype("<u4") << 16).view("<f4")
        else:
            values = np.frombuffer(data, np.dtype(entry["dtype"]).newbyteorder("<"))
        return values.reshape(entry["shape"])

    def tensor(self, entry):
        rows = self.array(entry["array"])
        if not entry.get("widened"):
            return rows
        if rows.dtype == np.int8:
            return rows[:, :4].copy().view("<f4") * rows[:, 4:]
        return rows.astype(np.float32)

    def tensors(self, owner, order=...):
        return {entry["name"]: self.tensor(entry)[order] for entry in owner.get("tensors", [])}

    def numbers(self, nodes, member):
        """An array that is null where it would be 0 to N-1."""
        return self.array(nodes[member]) if nodes[member] else np.arange(nodes["count"])

    def ids(self, nodes):
        if "id_text" not in nodes:
            return self.numbers(nodes, "ids").tolist()
        text = self.array(nodes["id_text"]).tobytes()
        return [text[at : text.index(0, at)].decode() for at in self.array(nodes["id_starts"])]

    def node_tensors(self, nodes):
        return self.tensors(nodes, self.numbers(nodes, "slots"))

    def share(self, nodes):
        """The indices of the nodes that a shard holds, and their rows of its divided tensors."""
        held = self.numbers(nodes, "indices")[nodes.get("held_first", 0) : nodes.get("held_end", 0)]
        divided = [entry for entry in nodes["tensors"] if entry.get("divided")]
        return held, {entry["name"]: self.tensor(entry) for entry in divided}

    def splits(self, owner):
        return {entry["name"]: self.array(entry["array"]) for entry in owner.get("splits", [])}

    def edges(self, edges, held_out=False):
        """Rows of (input row, source, destination) in ascending order, and the edges' tensors."""
        sources, destinations = (
            self.numbers(self.node_types[edges[end]], "indices")
            for end in ("source", "destination")
        )
        edges = edges.get("whole", edges) if held_out else edges
        degrees = np.diff(self.array(edges["offsets"])).astype(np.int64)
        columns = (
            self.array(edges["edge_ids"]),
            sources[self.array(edges["neighbors"])],
            destinations.repeat(degrees),
        )
        order = np.lexsort(columns[::-1])
        return np.stack(columns, 1).astype(np.int64)[order], self.tensors(edges, order)
