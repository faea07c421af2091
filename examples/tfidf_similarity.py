"""Each document's nearest neighbour, by the cosine of their TF-IDF vectors."""

import numpy as np

import npsparse as sp

DOCUMENTS = [
    "a sparse matrix stores only the entries that are not zero",
    "knead the dough and let it rise before baking the bread",
    "the product of a sparse matrix and a vector skips zero entries",
    "the train leaves the station at noon",
    "bread dough needs flour water and yeast to rise",
    "meet me at the station before the last train",
]

vocabulary: dict[str, int] = {}
rows, columns = [], []
for row, document in enumerate(DOCUMENTS):
    for word in document.split():
        rows.append(row)
        columns.append(vocabulary.setdefault(word, len(vocabulary)))
counts = sp.csr_array((np.ones(len(rows)), (rows, columns)))

weights = counts @ sp.diags_array(np.log(len(DOCUMENTS) / counts.count_nonzero(axis=0)))
vectors = sp.diags_array(1 / sp.linalg.norm(weights, axis=1)) @ weights
similarity = vectors @ vectors.T
similarity.setdiag(0)

for row, nearest in enumerate(similarity.argmax(axis=1).get()):
    print(f"{row} is nearest to {nearest} ({similarity[row, nearest]:.2f}): {DOCUMENTS[row]}")
