"""A graph neural network's normalisation and propagation, used to label a graph's communities."""

import numpy as np

import npsparse as sp

NODES, COMMUNITIES, EDGES, LAYERS = 600, 3, 4800, 4
rng = np.random.default_rng(0)

# Node i is in community i % COMMUNITIES, and nine edges in ten stay inside one.
community = np.arange(NODES) % COMMUNITIES
sources, targets = rng.integers(NODES, size=(2, EDGES))
inside = rng.random(EDGES) < 0.9
targets[inside] += community[sources[inside]] - community[targets[inside]]
edges = sp.coo_array((np.ones(EDGES, np.float32), (sources, targets)), shape=(NODES, NODES))

adjacency = (edges + edges.T + sp.eye_array(NODES, dtype=np.float32)).sign()
scale = sp.diags_array(1 / np.sqrt(adjacency.sum(axis=1)))
normalised = scale @ adjacency @ scale

known = np.arange(10 * COMMUNITIES)
labels = np.zeros((NODES, COMMUNITIES), np.float32)
labels[known, community[known]] = 1
features = sp.asarray(labels)
for _ in range(LAYERS):
    features = normalised @ features

accuracy = np.mean(features.argmax(axis=1).get() == community)
print(f"{len(known)} known labels, spread on {normalised.device}: {accuracy:.0%} of nodes right")
