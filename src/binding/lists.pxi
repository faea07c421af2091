from cpython.object cimport PyObject
from cpython.sequence cimport PySequence_Fast, PySequence_Fast_GET_ITEM, PySequence_Fast_GET_SIZE
from libc.stdint cimport int32_t


cdef extern from "Python.h":
    bint is_float "PyFloat_Check"(PyObject*)
    bint is_int "PyLong_CheckExact"(PyObject*)
    double float_value "PyFloat_AS_DOUBLE"(PyObject*)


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
    cdef PyObject* item
    cdef Py_ssize_t k
    for group in groups:
        # Borrowed, since to count references would write to every number's memory.
        items = PySequence_Fast(group, "a builder's rows must be lists")
        k = 0
        while k < PySequence_Fast_GET_SIZE(items):
            item = PySequence_Fast_GET_ITEM(items, k)
            if count >= size:
                pass
            elif kind == cnp.NPY_FLOAT64 and is_float(item):
                (<double*>start)[count] = float_value(item)
            elif kind == cnp.NPY_INT32 and is_int(item):
                (<int32_t*>start)[count] = <int32_t><object>item
            else:
                held = <object>item
                cnp.PyArray_SETITEM(out, start + count * width, held)
            k += 1
            count += 1
    if count != size:
        raise ValueError(f"the builder should hold {size} numbers here, but has {count}")
    return out
