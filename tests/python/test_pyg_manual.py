"""Every code sample runs as it stands, but for the lines that install, build or launch. The rest
of CI does those, and test_dgl.py runs DGL's samples."""

import os
import re
import shutil
import subprocess

import graphwell as gw
import manual
import numpy as np
import pytest
from graphwell._native import NATIVE_DIRECTORY
from helpers import CHECKOUT

torch = pytest.importorskip("torch")
torch_geometric = pytest.importorskip("torch_geometric")
import safetensors.torch
from graphwell.pyg import NeighborLoader
from torch_geometric.nn import GraphSAGE, SAGEConv

RUN_ELSEWHERE = "make", "pip", "sudo", "cc", "torchrun"
PYTHON = {place: code for place, code in manual.samples("python").items() if ".dgl" not in code}


def shell(script, folder):
    variables = os.environ | {"PATH": f"{NATIVE_DIRECTORY}:{os.environ['PATH']}"}
    done = subprocess.run(
        ["sh", "-ec", script], cwd=folder, env=variables, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("manual")
    manual.write_inputs(folder)
    manual.make_store(folder / "g.gw")
    shell("graphwell train g.gw --epochs 1 --save model.safetensors", folder)
    (folder / "model").mkdir()
    (folder / "out").mkdir()
    gw.save_safetensors(folder / "model/model.safetensors", {"embed.weight": manual.X})
    return folder


def run_commands(script, files, folder):
    lines = script.replace("\\\n", " ").splitlines()
    assert all(line.split()[0] in (*RUN_ELSEWHERE, "graphwell") for line in lines)
    shutil.copytree(files, folder, ignore=shutil.ignore_patterns("out"))
    if lines[0].startswith("graphwell import g.gw --edges"):
        shutil.rmtree(folder / "g.gw")
    shell("\n".join(line for line in lines if line.startswith("graphwell")), folder)


@pytest.mark.parametrize("place", manual.samples("sh"))
def test_commands(place, files, tmp_path):
    run_commands(manual.samples("sh")[place], files, tmp_path / "work")


def test_every_command_has_help_with_an_example_that_works(files, tmp_path):
    commands = re.findall(r"^  ([a-z]+)  ", shell("graphwell --help", files), re.MULTILINE)
    assert len(commands) > 10
    for command in commands:
        example = shell(f"graphwell {command} --help", files).partition("example:\n")[2].strip()
        assert example.startswith(f"graphwell {command} ")
        run_commands(example, files, tmp_path / command)


def given(code):
    """The names that a sample takes for granted."""
    names = {"gw": gw, "np": np, "torch": torch, "safetensors": safetensors}
    names |= {"torch_geometric": torch_geometric, "edge_index": manual.EDGES, "x": manual.X}
    names |= {"y": manual.Y, "in_channels": manual.WIDTH, "classes": manual.CLASSES}
    lists = ["train_ids", "ids", "next_ids", "starts", "nodes", "token_ids"]
    names |= {name: [4, 1] for name in lists}
    names |= {"rows": np.ones((3, 64)), "more_rows": np.ones((2, 64)), "values": np.ones((2, 2))}
    names["arrays"] = {"embed.weight": manual.X}
    learns = "Embedding" in code
    names["model"] = GraphSAGE(64 if learns else manual.WIDTH, 4, 2)
    names |= {"conv1": SAGEConv(manual.WIDTH, 4), "conv2": SAGEConv(4, 4), "loss_of": torch.sum}
    if "gw.create(" in code:
        shutil.rmtree("g.gw")
    elif '"paper"' in code:
        edges, splits = {("paper", "by", "author"): manual.EDGES}, {"paper:train": [1, 2]}
        nodes = {"paper:x": manual.X}
        names["store"] = gw.create("typed.gw", edges, nodes=nodes, splits=splits, reverse=True)
    else:
        store = names["store"] = gw.open("g.gw", "r+" if learns else "r")
        names["loader"] = NeighborLoader(store, [2], "train", batch_size=50, tensors=[])
    return names


@pytest.mark.parametrize("place", PYTHON)
def test_python(place, files, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(files, tmp_path / "work"))
    exec(compile(PYTHON[place], place, "exec"), given(PYTHON[place]))


@pytest.mark.parametrize("place", manual.samples("c"))
def test_c_compiles(place):
    code = (
        f"#include <graphwell.h>\nvoid f(int rank, int world_size) {{{manual.samples('c')[place]}}}"
    )
    command = ["cc", "-fsyntax-only", "-Werror", "-I", CHECKOUT / "include", "-xc", "-"]
    subprocess.run(command, input=code, text=True, check=True)


def test_links_lead_somewhere():
    for page in [CHECKOUT / "README.md", *(CHECKOUT / "docs").glob("*.md")]:
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists(), f"{page.name}: {path}"
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE) if anchor else [""]
            slugs = [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings]
            assert anchor in slugs, f"{page.name}: {path}#{anchor}"
