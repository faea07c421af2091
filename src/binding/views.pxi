cimport cython
from cpython.dict cimport PyDict_GetItem
from cpython.object cimport PyObject


cdef extern from "Python.h":
    PyObject* PyEval_GetGlobals()


# Its getter must still be known when it goes.
@cython.no_gc_clear
cdef class ShownView:
    """A view that a matrix handed out, and the circumstances in which it did."""

    cdef cnp.ndarray view
    cdef object dtype, reader, matrix_class, vetted
    # The values, if the view is of them; the index arrays are the pattern's.
    cdef object stored
    cdef PyObject* pattern
    cdef RememberedView getter

    def __dealloc__(self):
        if self.getter is not None and self.getter.recent == <PyObject*>self:
            self.getter.recent = NULL


cdef inline PyObject* reader_name():
    cdef PyObject* names = PyEval_GetGlobals()
    return PyDict_GetItem(<object>names, "__name__") if names != NULL else NULL


cdef class RememberedView:
    """The getter of one of a csr or csc matrix's arrays on cpu, which loops over rows call.

    `read` vets the matrix for the module that asks. While that module and the matrix stay the same
    it would do nothing more, so its last view is returned without running it.
    """

    cdef void* entry
    cdef object read
    # The ShownView last used, which spares a loop the search for it. Its pattern owns it.
    cdef PyObject* recent
    cdef dict __dict__

    def __cinit__(self, read):
        self.entry = <void*>get_view
        call_without_packing(Py_TYPE(self), <char*>&self.entry - <char*><PyObject*>self)
        self.read = read
        update_wrapper(self, read)

    def __call__(self, matrix, /):
        return view_of(self, matrix)


cdef object get_view(RememberedView getter, PyObject** arguments, size_t count, PyObject* names):
    if PyVectorcall_NARGS(count) != 1 or names != NULL:
        raise TypeError("a getter takes just the matrix")
    return view_of(getter, <object>arguments[0])


cdef object view_of(RememberedView getter, matrix):
    cdef object pattern = matrix._pattern_
    cdef ShownView last = None
    cdef PyObject* reader = reader_name()
    if getter.recent != NULL and (<ShownView>getter.recent).pattern == <PyObject*>pattern:
        last = <ShownView>getter.recent
    elif pattern.shown is not None:
        last = (<dict>pattern.shown).get(getter)
        if last is not None:
            getter.recent = <PyObject*>last
    if (
        last is not None
        and <PyObject*>last.reader == reader
        and last.matrix_class is type(matrix)
        and (last.stored is None or last.stored is matrix._stored_)
        and last.vetted is matrix._vetted_
        and cnp.PyArray_NDIM(last.view) == 1
        and last.view.descr is last.dtype
    ):
        return last.view

    view = getter.read(matrix)
    # For a subclass, `read` looks further than the module that asks.
    if reader != NULL and matrix._device_.is_host and type(matrix).__module__ == "npsparse":
        last = ShownView.__new__(ShownView)
        last.view, last.dtype, last.reader = view, view.dtype, <object>reader
        last.matrix_class, last.vetted = type(matrix), matrix._vetted_
        last.stored = matrix._stored_ if getter.read.__name__ == "data" else None
        last.pattern, last.getter = <PyObject*>pattern, getter
        if pattern.shown is None:
            pattern.shown = {}
        pattern.shown[getter] = last
    return view
