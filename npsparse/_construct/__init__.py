"""The functions of `scipy.sparse` that make matrices, or take them apart."""
