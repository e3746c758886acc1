"""Test scores on public graphs, over five seeds. docs/training.md says how settings were chosen."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from harness import Case, Figures, Results, Workloads, graphwell, table

SEEDS = range(5)
SPLITS = ["train", "val", "test"]
RECIPES = {
    "A": "--model gcn --fanouts -1,-1 --normalize --hidden 16 --input-dropout 0.5"
    " --weight-decay 0.0005 --epochs 200",
    "B": "--fanouts -1,-1 --normalize --hidden 64 --dropout 0.8 --input-dropout 0.8 --patience 100",
    "": "",
}
# The row's name, the graph, a recipe, more options, and the published score.
ROWS = [
    ("Cora, GCN", "cora", "A", "", "81.5%"),
    ("Citeseer, GCN", "citeseer", "A", "", "70.3%"),
    ("Cora, GCN", "cora", "B", "--model gcn --weight-decay 0.0005", ""),
    ("Cora, GraphSAGE", "cora", "B", "--weight-decay 0.001", ""),
    ("Cora, GraphSAGE", "cora", "", "", ""),
    ("Tolokers, GraphSAGE", "tolokers", "", "", ""),
    ("Cora's links, GCN", "cora-links", "", "--task link --model gcn", ""),
    ("Cora's links, GraphSAGE", "cora-links", "", "--task link", ""),
]


def import_graph(data: Path, graph: str, out: Path) -> None:
    files = data / graph.removesuffix("-links")
    if graph == "tolokers":
        options = [f"--edges={files}/edges.tsv", "--undirected", f"--nodes={files}/nodes.tsv"]
        options += ["--label=banned", *(f"--split={s}={files}/splits_{s}.tsv:2" for s in SPLITS)]
    else:
        options = [f"--edges={files}/edges.csv", f"--node=x={next(files.glob('features.np?'))}"]
        options += [f"--node=y={files}/labels.npy"]
        options += [f"--split={split}={files}/{split}.npy" for split in SPLITS]
    held_out = ["--edge-split=val=0.05", "--edge-split=test=0.1"] if "links" in graph else []
    graphwell("import", out, *options, *held_out)


def train(store: Path, options: str) -> Figures:
    runs = [graphwell("train", store, *options.split(), f"--seed={seed}") for seed in SEEDS]
    return {runs[0]["metric"]: [run[f"test_{run['metric']}"] for run in runs]}


def cases(work: Workloads) -> Iterator[Case]:
    if not work.data:
        print("  skipped: --data names no folder of real graphs")
        return
    for name, graph, recipe, options, _ in ROWS:
        store = work.made(f"accuracy-{graph}.gw", partial(import_graph, work.data, graph))
        yield Case(f"{name} {recipe}", partial(train, store, f"{RECIPES[recipe]} {options}"), 1)


def tables(results: Results) -> dict[str, str]:
    rows = []
    for name, _, recipe, options, published in ROWS:
        case, score = f"{name} {recipe}", "not measured"
        for metric, scores in results[case].items() if case in results else []:
            percent = scores.map(lambda share: 100 * share)
            score = f"ROC AUC {scores}" if metric == "roc_auc" else f"{percent} %"
        setting = f"{recipe} `{options}`".strip() if options else recipe or "The defaults"
        rows.append([name, score, published, setting])
    return {"accuracy": table(["Graph and model", "Test score", "Published", "Options"], rows)}
