# What stands in for a function of SciPy's under `accelerate()`. It is compiled so that a small call
# pays next to nothing, and so that no frame comes between a warning and the line that it blames.

from cpython.object cimport PyObject, PyTypeObject, Py_TYPE
from posix.time cimport CLOCK_MONOTONIC, clock_gettime, timespec


cdef extern from "Python.h":
    object PyMethod_New(object function, object instance)
    object PyObject_Vectorcall(object function, PyObject** arguments, size_t count, PyObject* names)
    object PyVectorcall_Call(object function, object arguments, object keywords)
    Py_ssize_t PyVectorcall_NARGS(size_t count)


cdef extern from *:
    """
    // The time of this thread's finished calls, which a call around them leaves out of its own.
    static thread_local int64_t nanoseconds_counted = 0;

    // Cython has no syntax for this. It spares each call a bound method, a tuple and a dict.
    static void call_without_packing(PyTypeObject* type, Py_ssize_t offset_of_entry) {
        type->tp_vectorcall_offset = offset_of_entry;
        type->tp_flags |= Py_TPFLAGS_HAVE_VECTORCALL | Py_TPFLAGS_METHOD_DESCRIPTOR;
    }
    """
    int64_t nanoseconds_counted
    void call_without_packing(PyTypeObject* type, Py_ssize_t offset_of_entry)


# In the order of npsparse._accelerate.report.Outcome.
cdef enum:
    ACCELERATED, SMALL, DTYPE, NOT_COVERED, CHANGED, OUTCOMES


class Declined(Exception):
    """Leaves a call to SciPy, with the outcome that says why."""


cdef inline int64_t nanoseconds() noexcept:
    cdef timespec now
    clock_gettime(CLOCK_MONOTONIC, &now)
    return now.tv_sec * <int64_t>1000000000 + now.tv_nsec


cdef class Gate:
    """Sends a call to `ours` if its `work` reaches the threshold, else to `original`, and counts.

    `work` is a function of the arguments, or the position of the array or matrix whose values count.
    With none, SciPy has changed the original. With no `ours`, we do not cover it.
    """

    cdef void* entry
    cdef readonly object original
    cdef public int64_t threshold
    #: Whoever kept a reference may call it after the accelerator is off.
    cdef public bint is_on
    cdef object work, ours
    cdef int64_t calls[OUTCOMES]
    cdef int64_t spent[OUTCOMES]
    cdef dict __dict__

    def __cinit__(self, original, work, ours):
        self.entry = <void*>pass_gate
        call_without_packing(Py_TYPE(self), <char*>&self.entry - <char*><PyObject*>self)
        self.original, self.work, self.ours = original, work, ours
        update_wrapper(self, original)

    def __get__(self, instance, owner):
        return self if instance is None else PyMethod_New(self, instance)

    def __reduce__(self):
        return self.__qualname__

    def tallies(self):
        """Return the calls and the seconds of each outcome."""
        return [(self.calls[k], self.spent[k] / 1e9) for k in range(<int>OUTCOMES)]

    def __call__(self, /, *arguments, **keywords):
        return PyVectorcall_Call(self, arguments, keywords)


cdef int judge(Gate gate, PyObject** arguments, size_t count, PyObject* names) except -1:
    if gate.work is None:
        return CHANGED
    if gate.ours is None:
        return NOT_COVERED
    cdef double work
    cdef Py_ssize_t position
    try:
        if type(gate.work) is int:
            position = gate.work
            if position >= PyVectorcall_NARGS(count):
                return NOT_COVERED
            work = size_of(<object>arguments[position])
        else:
            work = PyObject_Vectorcall(gate.work, arguments, count, names)
    except Exception:  # odd operands, whose error is SciPy's to word
        return NOT_COVERED
    if work >= gate.threshold or gate.threshold == 0:
        return ACCELERATED
    return SMALL if work >= 0 else NOT_COVERED


cdef object pass_gate(Gate gate, PyObject** arguments, size_t count, PyObject* names):
    global nanoseconds_counted
    if not gate.is_on:
        return PyObject_Vectorcall(gate.original, arguments, count, names)
    cdef int outcome = judge(gate, arguments, count, names)
    cdef int64_t start = nanoseconds() - nanoseconds_counted, own
    try:
        if outcome == ACCELERATED:
            try:
                return PyObject_Vectorcall(gate.ours, arguments, count, names)
            except Declined as declined:
                outcome = DTYPE if declined.args == (<int>DTYPE,) else NOT_COVERED
            # SciPy may need less memory, and wrong arguments get its own words.
            except (MemoryError, TypeError):
                outcome = NOT_COVERED
        return PyObject_Vectorcall(gate.original, arguments, count, names)
    finally:
        own = nanoseconds() - nanoseconds_counted - start
        nanoseconds_counted += own
        gate.calls[outcome] += 1
        gate.spent[outcome] += own
