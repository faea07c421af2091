"""Graph traversals and conversions, which SciPy runs on the host."""

from typing import Any

from scipy.sparse import csgraph

from npsparse._builders.via_scipy import from_scipy, host_routine
from npsparse._runtime.device import Device
from npsparse._runtime.versions import scipy_routine


def _adopt_flow(result: Any, device: Device) -> Any:
    result.flow = from_scipy(result.flow, device)
    return result


connected_components = host_routine(
    csgraph.connected_components, "Count a graph's components, and label each node with its own."
)
shortest_path = host_routine(
    csgraph.shortest_path, "Return distances between nodes, by a method that suits the graph."
)
floyd_warshall = host_routine(
    csgraph.floyd_warshall, "Return the distances between all pairs of nodes, in cubic time."
)
dijkstra = host_routine(csgraph.dijkstra, "Return distances in a graph with no negative weight.")
bellman_ford = host_routine(
    csgraph.bellman_ford, "Return distances where weights may be negative, by relaxing every edge."
)
johnson = host_routine(
    csgraph.johnson, "Return distances where weights may be negative, by reweighting the edges."
)
yen = host_routine(
    scipy_routine(csgraph, "yen"), "Return the lengths of the K best loopless source-to-sink paths."
)
breadth_first_order = host_routine(
    csgraph.breadth_first_order, "List the nodes that `i_start` reaches, nearest first."
)
depth_first_order = host_routine(
    csgraph.depth_first_order, "List the nodes that `i_start` reaches, one branch at a time."
)
breadth_first_tree = host_routine(
    csgraph.breadth_first_tree, "Return the edges that a breadth-first search follows, as csr."
)
depth_first_tree = host_routine(
    csgraph.depth_first_tree, "Return the edges that a depth-first search follows, as csr."
)
minimum_spanning_tree = host_routine(
    csgraph.minimum_spanning_tree, "Return the lightest forest that spans each component, as csr."
)
reverse_cuthill_mckee = host_routine(
    csgraph.reverse_cuthill_mckee, "Return an order of the nodes that narrows the matrix's band."
)
maximum_flow = host_routine(
    csgraph.maximum_flow,
    "Return the largest source-to-sink flow: its `flow_value`, and the `flow` on each edge.",
    _adopt_flow,
)
maximum_bipartite_matching = host_routine(
    csgraph.maximum_bipartite_matching, "Pair as many rows with columns as the entries allow."
)
min_weight_full_bipartite_matching = host_routine(
    csgraph.min_weight_full_bipartite_matching,
    "Pair every row or every column, whichever are fewer, at the least total weight.",
)
structural_rank = host_routine(
    csgraph.structural_rank, "Return the highest rank that a matrix of this pattern can have."
)
construct_dist_matrix = host_routine(
    csgraph.construct_dist_matrix, "Add up the edge weights along the paths in `predecessors`."
)
reconstruct_path = host_routine(
    csgraph.reconstruct_path, "Return the tree that one row of `predecessors` describes, as csr."
)
csgraph_from_dense = host_routine(
    csgraph.csgraph_from_dense, "Return a dense graph as csr; `null_value` marks a missing edge."
)
csgraph_from_masked = host_routine(
    csgraph.csgraph_from_masked, "Return the unmasked edges of a NumPy masked array as csr."
)
csgraph_masked_from_dense = host_routine(
    csgraph.csgraph_masked_from_dense, "Return a NumPy masked array that hides the missing edges."
)
csgraph_to_dense = host_routine(
    csgraph.csgraph_to_dense, "Return a dense graph that has `null_value` for each missing edge."
)
csgraph_to_masked = host_routine(
    csgraph.csgraph_to_masked, "Return a sparse graph as a NumPy masked array."
)
