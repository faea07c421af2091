"""Dense arrays on an Ascend device, which work wherever NumPy's do."""
