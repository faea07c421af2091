"""Running SciPy's own matrices on our kernels. `seams.py` lists what is replaced."""
