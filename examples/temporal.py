"""Foreseeing distrust on Bitcoin OTC, with NumPy alone: python temporal.py soc-sign-bitcoinotc.csv

Each rating is guessed from the last five that its target had received in the year before it."""

import sys
import tempfile
from pathlib import Path

import graphwell as gw
import numpy as np

place = tempfile.TemporaryDirectory()
store = gw.create(Path(place.name, "otc.gw"), sys.argv[1], columns="1,2,rating=3,time=4")
loader = gw.LinkNeighborLoader(  # Every edge is a link, at its own time.
    store,
    [5],
    time_attr="time",
    temporal_strategy="last",
    strictly_before=True,
    time_window=365 * 86400,
)
ratings = np.loadtxt(sys.argv[1], delimiter=",", usecols=2)
guesses = np.empty_like(ratings)
for batch in loader:
    rated, nodes = batch.edge_index[1], len(batch.n_id)
    means = np.bincount(rated, batch.rating, nodes) / np.bincount(rated, minlength=nodes).clip(1)
    guesses[batch.input_id] = means[batch.edge_label_index[1]]

print(f"share of ratings that are negative {np.mean(ratings < 0):.3f}")
print(f"the same where the recent ones were {np.mean(ratings[guesses < 0] < 0):.3f}")
