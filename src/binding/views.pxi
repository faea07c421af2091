from cpython.dict cimport PyDict_GetItem
from cpython.object cimport PyObject


cdef extern from "Python.h":
    PyObject* PyEval_GetGlobals()


cdef class ShownView:
    """A view that a matrix handed out, and the circumstances in which it did."""

    cdef cnp.ndarray view
    cdef object dtype, reader, matrix_class, stored, vetted


cdef inline PyObject* reader_name():
    cdef PyObject* names = PyEval_GetGlobals()
    return PyDict_GetItem(<object>names, "__name__") if names != NULL else NULL


cdef class RememberedView:
    """The getter of one of a csr or csc matrix's arrays on cpu, which loops over rows call.

    `read` vets the matrix for the module that asks. While that module and the matrix stay the same
    it would do nothing more, so its last view is returned without running it.
    """

    cdef object read
    cdef dict __dict__

    def __init__(self, read):
        self.read = read
        update_wrapper(self, read)

    def __call__(self, matrix):
        cdef dict shown = matrix._pattern_.shown
        cdef ShownView last = None if shown is None else shown.get(self.read)
        cdef PyObject* reader = reader_name()
        if (
            last is not None
            and <PyObject*>last.reader == reader
            and last.matrix_class is type(matrix)
            and last.stored is matrix._stored_
            and last.vetted is matrix._vetted_
            and cnp.PyArray_NDIM(last.view) == 1
            and last.view.descr is last.dtype
        ):
            return last.view

        view = self.read(matrix)
        # For a subclass, `read` looks further than the module that asks.
        if reader != NULL and matrix._device_.is_host and type(matrix).__module__ == "npsparse":
            last = ShownView.__new__(ShownView)
            last.view, last.dtype, last.reader = view, view.dtype, <object>reader
            last.matrix_class, last.stored, last.vetted = type(matrix), matrix._stored_, matrix._vetted_
            if shown is None:
                shown = matrix._pattern_.shown = {}
            shown[self.read] = last
        return view
