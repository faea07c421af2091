"""csr, csc and coo: SciPy's semantics, written once over the primitives and NumPy's protocols."""
