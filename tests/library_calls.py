"""Calls into SciPy, scikit-learn, NetworkX and PyAMG that library_search.py cannot make up."""

import io
import pickle

import networkx as nx
import numpy as np
import pyamg
import scipy.io
import scipy.sparse as ss
from scipy import integrate, optimize
from scipy.linalg import clarkson_woodruff_transform
from scipy.sparse import csgraph, linalg
from sklearn import (
    cluster,
    feature_selection,
    impute,
    linear_model,
    metrics,
    model_selection,
    naive_bayes,
    neighbors,
    preprocessing,
    svm,
    utils,
)
from sklearn.datasets import dump_svmlight_file
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.utils import extmath, sparsefuncs

N = 16
_rng = np.random.default_rng(0)
FEATURES = _rng.random((N, 8)) * (_rng.random((N, 8)) < 0.5) + np.eye(N, 8)
_edges = np.triu(_rng.random((N, N)) * (_rng.random((N, N)) < 0.2), 1) + np.eye(N, k=1)
GRAPH = _edges + _edges.T
SYSTEM = np.diag(GRAPH.sum(1) + 1) - GRAPH
b = _rng.random(N)
DIRECTED = GRAPH * (0.5 + _rng.random((N, N)) / 2)
UNSYMMETRIC = np.diag(GRAPH.sum(1) + 1) - DIRECTED
y = np.arange(N) % 2
S = ss.csr_array(GRAPH)


def fitted(estimator, X, method="predict"):
    return getattr(estimator.fit(X, y), method)(X)


def written(write):
    file = io.BytesIO()
    write(file)
    return io.BytesIO(file.getvalue())


def harwell_boeing(matrix):
    scipy.io.hb_write(file := io.StringIO(), matrix)
    return file.getvalue()


def edges(graph):
    return sorted((int(u), int(v), float(w)) for u, v, w in graph.edges(data="weight"))


def scaled_in_place(matrix):
    matrix *= 2
    matrix.data[0] = 7
    return matrix


def assigned(matrix, key, value):
    matrix[key] = value
    return matrix


# Each call takes one matrix, made from the dense array that its table is filed under.
ON_UNSYMMETRIC = {
    "csr_array": ss.csr_array,
    "csr_matrix copy": lambda A: ss.csr_matrix(A, copy=True),
    "csr_array dtype": lambda A: ss.csr_array(A, dtype=np.float32),
    "csc_array": ss.csc_array,
    "coo_array": ss.coo_array,
    "lil_array": ss.lil_array,
    "dok_array": ss.dok_array,
    "dia_array": ss.dia_array,
    "bsr_array": lambda A: ss.bsr_array(A, blocksize=(2, 2)),
    "from parts": lambda A: ss.csr_array(((C := A.tocsr()).data, C.indices, C.indptr)) @ S,
    "from triplets": lambda A: ss.csr_array(((C := A.tocoo()).data, (C.row, C.col))) @ b,
    "wrapped product": lambda A: ss.csr_array(A) @ ss.csc_array(A),
    "wrapped vector": lambda A: (ss.csr_array(A) @ b, ss.coo_array(A) @ FEATURES),
    "wrapped sum": lambda A: (ss.csr_array(A) + S, ss.csr_array(A).sum(0), ss.csr_array(A).max(1)),
    "wrapped index": lambda A: ((W := ss.csr_array(A))[[3, 1]], W[:, [2, 0]], W[1:5, 2:], W[1, 1]),
    "wrapped convert": lambda A: [
        ss.csr_array(A).asformat(f) for f in ("csc", "lil", "dia", "bsr")
    ],
    "wrapped in place": lambda A: scaled_in_place(getattr(ss, type(A).__name__)(A)),
    "wrapped assignment": lambda A: assigned(ss.csr_array(A, copy=True), (0, 0), 3.0),
    "wrapped pickle": lambda A: pickle.loads(pickle.dumps(ss.csr_array(A))),
    "hstack": lambda A: ss.hstack([A, A]),
    "vstack": lambda A: ss.vstack([A, A]),
    "mixed stacks": lambda A: (ss.hstack([S, A]), ss.vstack([A, S], format="csc")),
    "block_array": lambda A: ss.block_array([[A, None], [S, A]]),
    "bmat": lambda A: ss.bmat([[A, A], [A, A]]),
    "block_diag": lambda A: ss.block_diag([A, S]),
    "kron": lambda A: ss.kron(A, ss.eye_array(2, k=1), format="csr"),
    "kron right": lambda A: ss.kron(np.eye(2), A),
    "kronsum": lambda A: ss.kronsum(A, ss.eye_array(2)),
    "triu": lambda A: ss.triu(A, 1, format="csr"),
    "diags": lambda A: ss.diags_array(A.diagonal()) @ S,
    "S @ A": lambda A: (S @ A, S.tocsc() @ A, S.tocoo() @ A, ss.csr_matrix(S) * A),
    "S + A": lambda A: (S + A, S - A, S.tocoo() + A, S.tolil() + A),
    "dia with A": lambda A: (ss.eye_array(N) @ A, ss.eye_array(N) - A, ss.eye_array(N) + A),
    "bsr with A": lambda A: (S.tobsr((2, 2)) @ A, S.tobsr((2, 2)) + A),
    "S.multiply": lambda A: (S.multiply(A), S.maximum(A), S / A),
    "S compared": lambda A: (S != A, S < A),
    "S @ dense result": lambda A: (S @ (A @ b), S @ A.toarray(), S + A.toarray()),
    "assigned into S": lambda A: [assigned(M, np.s_[:, :], A) for M in (S.tolil(), S.copy())],
    "save_npz": lambda A: ss.load_npz(written(lambda file: ss.save_npz(file, A))),
    "mmwrite": lambda A: scipy.io.mmread(written(lambda file: scipy.io.mmwrite(file, A))),
    "savemat": lambda A: scipy.io.loadmat(written(lambda f: scipy.io.savemat(f, {"A": A})))["A"],
    "mmwrite wrapped": lambda A: written(lambda f: scipy.io.mmwrite(f, ss.coo_array(A))).read(),
    "mmwrite dense": lambda A: written(lambda f: scipy.io.mmwrite(f, A.toarray())).read(),
    "mmwrite with a field": lambda A: written(
        lambda f: scipy.io.mmwrite(f, A, "", "complex")
    ).read(),
    "savemat 4": lambda A: written(lambda f: scipy.io.savemat(f, {"A": A}, format="4")).read(),
    "hb_write": harwell_boeing,
    "sketch": lambda A: clarkson_woodruff_transform(A, 4, 0),
    "linprog": lambda A: optimize.linprog(b, A_ub=A, b_ub=b, A_eq=A.tocsr()[:1], b_eq=[0.25]).x,
    "milp": lambda A: optimize.milp(-b, constraints=optimize.LinearConstraint(A, ub=b)).x,
    "lsq_linear": lambda A: optimize.lsq_linear(A, b, (0, 0.25), max_iter=2).x,
    "least_squares": lambda A: (
        optimize.least_squares(lambda x: UNSYMMETRIC @ x - b, b, lambda x: A, max_nfev=2).x
    ),
    "jac_sparsity": lambda A: optimize.least_squares(np.sin, b, jac_sparsity=A, max_nfev=2).x,
    "trust-constr": lambda A: (
        optimize.minimize(
            lambda x: x @ x,
            b,
            method="trust-constr",
            constraints=optimize.LinearConstraint(A, lb=b),
            options={"maxiter": 2},
        ).x
    ),
    "solve_ivp": lambda A: [
        integrate.solve_ivp(lambda t, x: -UNSYMMETRIC @ x, (0, 0.1), b, method, jac=-A).y[:, -1]
        for method in ("BDF", "Radau")
    ],
    "aslinearoperator": lambda A: linalg.aslinearoperator(A).H @ b,
    "norm": lambda A: [linalg.norm(A, order) for order in ("fro", 1, np.inf)],
    "spsolve sparse": lambda A: linalg.spsolve(A, A),
}

ON_SYSTEM = {
    "eigsh": lambda A: linalg.eigsh(A, 2, v0=b)[0],
    "eigsh shifted": lambda A: linalg.eigsh(A, 2, sigma=0, v0=b)[0],
    "eigs": lambda A: np.sort(linalg.eigs(A, 2, v0=b)[0].real),
    "svds": lambda A: linalg.svds(A, 2, v0=b)[1],
    "pyamg ruge_stuben": lambda A: pyamg.ruge_stuben_solver(A, max_coarse=4).solve(b, tol=1e-10),
    "pyamg aggregation": lambda A: pyamg.smoothed_aggregation_solver(A, max_coarse=4).solve(
        b, tol=1e-10
    ),
    "pyamg rootnode": lambda A: pyamg.rootnode_solver(A, max_coarse=4).solve(b, tol=1e-10),
    "pyamg solve": lambda A: pyamg.solve(A, b, tol=1e-10, verb=False),
    "pyamg scale_rows": lambda A: pyamg.util.utils.scale_rows(A, b, copy=False),
}

ON_GRAPH = {
    "connected_components": csgraph.connected_components,
    "strong components": lambda G: csgraph.connected_components(G, connection="strong"),
    "dijkstra": csgraph.dijkstra,
    "bellman_ford": csgraph.bellman_ford,
    "floyd_warshall": csgraph.floyd_warshall,
    "johnson": csgraph.johnson,
    "shortest_path": lambda G: csgraph.shortest_path(G, directed=False, unweighted=True),
    "breadth_first_order": lambda G: csgraph.breadth_first_order(G, 0),
    "depth_first_tree": lambda G: csgraph.depth_first_tree(G, 0),
    "minimum_spanning_tree": csgraph.minimum_spanning_tree,
    "spanning tree in place": lambda G: csgraph.minimum_spanning_tree(G, overwrite=True),
    "laplacian": lambda G: csgraph.laplacian(G, normed=True),
    "reverse_cuthill_mckee": lambda G: csgraph.reverse_cuthill_mckee(G.tocsr()),
    "bipartite matching": csgraph.maximum_bipartite_matching,
    "weighted matching": csgraph.min_weight_full_bipartite_matching,
    "maximum_flow": lambda G: csgraph.maximum_flow((G * 9).astype(np.int32), 0, 5).flow_value,
    "structural_rank": csgraph.structural_rank,
    "csgraph_to_dense": csgraph.csgraph_to_dense,
    "networkx constructor": lambda G: edges(nx.DiGraph(G)),
    "networkx pagerank": lambda G: list(nx.pagerank(nx.from_scipy_sparse_array(G)).values()),
    "reconstruct_path": lambda G: csgraph.reconstruct_path(G, csgraph.breadth_first_order(G, 0)[1]),
    "check_symmetric": utils.check_symmetric,
    "ward_tree": lambda G: cluster.ward_tree(FEATURES, connectivity=G),
    "linkage_tree": lambda G: cluster.linkage_tree(FEATURES, G),
    "pyamg lloyd": pyamg.aggregation.balanced_lloyd_aggregation,
    "DBSCAN": lambda G: cluster.DBSCAN(0.9, min_samples=2, metric="precomputed").fit_predict(G),
    "sort_graph in place": lambda G: neighbors.sort_graph_by_row_values(
        G, warn_when_not_sorted=False
    ),
    "SpectralClustering": lambda G: cluster.SpectralClustering(
        2, affinity="precomputed", random_state=0, n_init=1
    ).fit_predict(G),
}

ON_FEATURES = {
    "normalize in place": lambda X: preprocessing.normalize(X, copy=False),
    "normalize l1 in place": lambda X: preprocessing.normalize(X, "l1", axis=0, copy=False),
    "normalize max in place": lambda X: preprocessing.normalize(X, "max", copy=False),
    "TfidfTransformer": lambda X: TfidfTransformer(sublinear_tf=True).fit_transform(X),
    "Tfidf in place": lambda X: TfidfTransformer().fit(X).transform(X, copy=False),
    "StandardScaler": preprocessing.StandardScaler(with_mean=False, copy=False).fit_transform,
    "MaxAbsScaler": preprocessing.MaxAbsScaler(copy=False).fit_transform,
    "RobustScaler": preprocessing.RobustScaler(with_centering=False, copy=False).fit_transform,
    "QuantileTransformer": preprocessing.QuantileTransformer(
        n_quantiles=4, copy=False
    ).fit_transform,
    "scale": lambda X: preprocessing.scale(X, with_mean=False, copy=False),
    "binarize": lambda X: preprocessing.binarize(X, threshold=0.5, copy=False),
    "SimpleImputer": impute.SimpleImputer(missing_values=1.0, copy=False).fit_transform,
    "inplace_column_scale": lambda X: sparsefuncs.inplace_column_scale(X, b[:8]),
    "inplace_row_scale": lambda X: sparsefuncs.inplace_row_scale(X, b),
    "min_max_axis": lambda X: sparsefuncs.min_max_axis(X, 1),
    "safe_sparse_dot": lambda X: extmath.safe_sparse_dot(X, X.T, dense_output=True),
    "shuffle": lambda X: utils.shuffle(X, random_state=0),
    "train_test_split": lambda X: model_selection.train_test_split(X, random_state=0),
    "svmlight": lambda X: len(written(lambda file: dump_svmlight_file(X, y, file)).read()),
    "saga": lambda X: fitted(linear_model.LogisticRegression(solver="saga", random_state=0), X),
    "Ridge": lambda X: fitted(linear_model.Ridge(tol=1e-10), X),
    "Lasso": lambda X: fitted(linear_model.Lasso(0.01), X),
    "linear SVR": lambda X: svm.SVR(kernel="linear").fit(X, y).coef_,
    "manhattan neighbours": lambda X: fitted(neighbors.KNeighborsRegressor(3, p=1), X),
    "SelectKBest": lambda X: fitted(feature_selection.SelectKBest(k=3), X, "transform"),
    "VarianceThreshold": feature_selection.VarianceThreshold(0.1).fit_transform,
    "pairwise_distances": lambda X: metrics.pairwise_distances(X, metric="manhattan"),
    "cross_val_score": lambda X: model_selection.cross_val_score(
        naive_bayes.MultinomialNB(), X, y, cv=2, error_score="raise"
    ),
}

CALLS = {
    name: (call, dense)
    for dense, table in (
        (UNSYMMETRIC, ON_UNSYMMETRIC),
        (SYSTEM, ON_SYSTEM),
        (DIRECTED, ON_GRAPH),
        (FEATURES, ON_FEATURES),
    )
    for name, call in table.items()
}
