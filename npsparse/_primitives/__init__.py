"""The native operations, each declared once for all devices.

Arrays are flat and on `device`. Index arrays passed together share one dtype, int32 or int64, and
so do value arrays. A result's indices keep that dtype unless its size needs int64. Compressed
arrays are described as CSR; for CSC, read "column" for "row". A primitive trusts no content: a bad
index raises, on Ascend at the next wait. "Waits" marks those that read a size from the device.
"""
