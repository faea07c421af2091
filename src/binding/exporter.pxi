from cpython.buffer cimport PyObject_GetBuffer
from cpython.ref cimport Py_DECREF


cdef class Exporter:
    """Gives a subclass the buffer of the NumPy array that its `_buffer()` returns.

    Python classes cannot offer the buffer protocol themselves before Python 3.12.
    """

    def __getbuffer__(self, Py_buffer* buffer, int flags):
        cdef Py_buffer lent
        array = self._buffer()
        PyObject_GetBuffer(array, &lent, flags)
        # Assigning `obj` releases Cython's placeholder, and takes a reference that `lent` also has.
        buffer.obj = array
        buffer[0] = lent
        Py_DECREF(array)


def address_of(cnp.ndarray array not None):
    """Return the address of a NumPy array's first element."""
    return <size_t>cnp.PyArray_DATA(array)
