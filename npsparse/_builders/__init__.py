"""lil, dok, dia and bsr: host-side builders that rest on SciPy's classes."""
