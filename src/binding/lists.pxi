from cpython.float cimport PyFloat_AS_DOUBLE, PyFloat_Check
from libc.stdint cimport int32_t


def running_lengths(list groups):
    """Return where each group starts, and the last ends, once they are laid end to end."""
    cdef cnp.ndarray ends = np.zeros(len(groups) + 1, np.int64)
    cdef int64_t* at = <int64_t*>cnp.PyArray_DATA(ends)
    for group in groups[:]:
        at[1] = at[0] + len(group)
        at += 1
    return ends


def flattened(groups, Py_ssize_t size, cnp.dtype dtype):
    """Return as one array the numbers in `groups`, of which there must be `size` in all."""
    cdef cnp.ndarray out = np.empty(size, dtype)
    cdef char* start = <char*>cnp.PyArray_DATA(out)
    cdef Py_ssize_t count = 0, width = cnp.PyArray_ITEMSIZE(out)
    cdef int kind = dtype.type_num if cnp.PyArray_ISNOTSWAPPED(out) else cnp.NPY_NOTYPE
    for group in groups:
        for item in group:
            if count >= size:
                pass
            elif kind == cnp.NPY_FLOAT64 and PyFloat_Check(item):
                (<double*>start)[count] = PyFloat_AS_DOUBLE(item)
            elif kind == cnp.NPY_INT32 and type(item) is int:
                (<int32_t*>start)[count] = item
            else:
                cnp.PyArray_SETITEM(out, start + count * width, item)
            count += 1
    if count != size:
        raise ValueError(f"the builder should hold {size} numbers here, but has {count}")
    return out
