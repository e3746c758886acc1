"""Chooses settings on the validation split, and only then scores them on the test split.

    accuracy.py cora.gw --grid hidden=16/64 dropout=0.5/0.8 -- --model gcn

Each setting is trained with five seeds. With several stores, it is chosen by their mean."""

import argparse
import itertools
import json
import statistics
import subprocess
import sys
from pathlib import Path
from typing import Any

SEEDS = range(5)


def train(store: Path, options: list[str]) -> list[dict[str, Any]]:
    command = [args.graphwell, "train", store, "--json", "--quiet", *options, *fixed]
    return [json.loads(subprocess.check_output([*command, f"--seed={seed}"])) for seed in SEEDS]


def scores(runs: list[dict[str, Any]], split: str) -> list[float]:
    return [run[f"{split}_{run['metric']}"] for run in runs]


parser = argparse.ArgumentParser(usage=__doc__)
parser.add_argument("stores", nargs="+", type=Path)
parser.add_argument("--grid", nargs="*", default=[], help="OPTION=A/B/...")
parser.add_argument("--graphwell", default=Path(__file__).parents[1] / "build" / "graphwell")
end = sys.argv.index("--") if "--" in sys.argv else len(sys.argv)
args, fixed = parser.parse_args(sys.argv[1:end]), sys.argv[end + 1 :]

axes = [
    [f"--{name}={value}" for value in values.split("/")]
    for name, values in (axis.split("=") for axis in args.grid)
]
trials = []
for setting in itertools.product(*axes):
    results = [train(store, list(setting)) for store in args.stores]
    means = [statistics.mean(scores(runs, "val")) for runs in results]
    print(*setting, "validation", *(f"{mean:.4f}" for mean in means), flush=True)
    trials.append((statistics.mean(means), setting, results))

_, setting, results = max(trials, key=lambda trial: trial[0])
print("chosen:", *setting)
for store, runs in zip(args.stores, results, strict=True):
    tested = scores(runs, "test")
    print(
        f"{store.name}: test {runs[0]['metric']} {statistics.mean(tested):.4f}, "
        f"from {min(tested):.4f} to {max(tested):.4f}"
    )
