# cython: language_level=3, auto_pickle=False, boundscheck=False, wraparound=False
"""Loads backends, and carries a primitive's arguments and results between Python and C++."""

cimport numpy as cnp
from cpython.contextvars cimport get_value
from cpython.pythread cimport PyThread_get_thread_ident
from libc.stdint cimport int64_t
from libcpp cimport bool as cpp_bool
from libcpp.memory cimport shared_ptr
from posix.dlfcn cimport RTLD_LOCAL, RTLD_NOW, dlerror, dlopen, dlsym

cimport backend as native
from backend cimport Kind

import os
import threading
from contextvars import ContextVar
from functools import partial, update_wrapper

import numpy as np

cnp.import_array()

include "dtypes.pxi"
include "compressed.pxi"
include "dlpack.pxi"
include "exporter.pxi"
include "lists.pxi"
include "ownership.pxi"
include "work.pxi"
include "gate.pxi"
include "views.pxi"

# In the order of nps::ErrorKind.
cdef tuple errors = (ValueError, IndexError, TypeError, MemoryError, OverflowError, RuntimeError)

cdef object profiles = ContextVar("npsparse_profiles", default=())
active_profiles = profiles

# The streams whose `with` blocks are open, the innermost last.
cdef object streams = ContextVar("npsparse_streams", default=())
active_streams = streams


cdef class Handle:
    """An object of a backend's, which it keeps alive."""

    cdef shared_ptr[void] target


cdef class Span:
    """A flat run of elements in a backend's memory, which it keeps alive."""

    cdef native.Array array

    @property
    def size(self):
        return self.array.size

    @property
    def dtype(self):
        return decode_dtype(self.array.dtype)

    @property
    def address(self):
        return <size_t>self.array.data

    def view(self, int64_t byte_offset, int64_t size, dtype):
        """Return `size` elements of `dtype` that start `byte_offset` into this span."""
        cdef Span part = Span.__new__(Span)
        part.array = self.array
        part.array.dtype = encode_dtype(dtype)
        cdef int64_t room = self.array.bytes() - byte_offset
        if byte_offset < 0 or room < 0 or not 0 <= size <= room // native.width_of(part.array.dtype):
            raise ValueError("a view must lie within its span")
        part.array.data = <char*>self.array.data + byte_offset
        part.array.size = size
        return part


cdef object pack_host_array(cnp.ndarray array, native.Value* value, bint written):
    """Point `value` at the elements in C order, and return the array that holds them."""
    if not cnp.PyArray_ISCARRAY_RO(array):
        if written:
            raise ValueError("an array that is modified in place must be contiguous and aligned")
        array = np.array(array, array.dtype.newbyteorder("="), order="C")
    value.kind = Kind.host_array
    value.writable = cnp.PyArray_ISWRITEABLE(array)
    value.array.data = cnp.PyArray_DATA(array)
    value.array.size = cnp.PyArray_SIZE(array)
    value.array.dtype = encode_dtype(array.descr)
    return array


cdef int pack(argument, native.Value* value) except -1:
    if isinstance(argument, Span):
        value.kind = Kind.device_array
        value.array = (<Span>argument).array
    elif isinstance(argument, str):
        value.kind = Kind.text
        value.text = (<str>argument).encode()
    elif isinstance(argument, cnp.dtype):
        value.kind = Kind.dtype
        value.array.dtype = encode_dtype(argument)
    elif isinstance(argument, Handle):
        value.kind = Kind.handle
        value.array.owner = (<Handle>argument).target
    elif isinstance(argument, (tuple, list)):
        value.kind = Kind.integers
        value.integers = argument
    elif argument is not None:
        value.kind = Kind.integer
        value.integer = argument
    return 0


cdef object unpack(native.Value* value):
    if value.kind == Kind.integer:
        return value.integer
    if value.kind == Kind.integers:
        return tuple(value.integers)
    if value.kind == Kind.text:
        return value.text.decode(errors="replace")
    cdef Handle handle
    if value.kind == Kind.handle:
        handle = Handle.__new__(Handle)
        handle.target = value.array.owner
        return handle
    cdef Span span = Span.__new__(Span)
    span.array = value.array
    if value.kind == Kind.device_array:
        return span
    cdef cnp.npy_intp size = span.array.size
    cdef cnp.dtype dtype = decode_dtype(span.array.dtype)
    cdef cnp.ndarray array = cnp.PyArray_SimpleNewFromData(1, &size, dtype.type_num, span.array.data)
    cnp.set_array_base(array, span)
    return array


cdef extern from *:
    """
    static bool interrupted() {
        const PyGILState_STATE state = PyGILState_Ensure();
        const bool raised = PyErr_CheckSignals() != 0;
        PyGILState_Release(state);
        return raised;
    }
    static int raise_pending() { return -1; }
    """
    cpp_bool interrupted() noexcept nogil
    int raise_pending() except -1


# Only this thread handles signals. Another that asked for the GIL while the interpreter exits would
# be ended on the spot, in the middle of native code.
cdef unsigned long main_thread = threading.main_thread().ident


def _adopt_main_thread():
    global main_thread
    main_thread = PyThread_get_thread_ident()


os.register_at_fork(after_in_child=_adopt_main_thread)


cdef tuple describe_range(native.Range range):
    return range.low, range.typical, range.high


cdef class Counts:
    """What a simulator counted and modelled in one step; calling it runs the queue that far."""

    cdef shared_ptr[native.CountSource] source

    def __call__(self):
        cdef native.KernelCounts counts
        cdef native.ModelledStep step
        with nogil:
            counts = self.source.get().counts()
            step = self.source.get().step()
        loads = {load.first.decode(): load.second for load in step.loads}
        return (
            (counts.copy_bytes, counts.scalar_bytes, counts.busiest_core_work, counts.mean_core_work),
            describe_range(step.host),
            describe_range(step.start),
            describe_range(step.work),
            step.waits,
            step.bound.decode(),
            loads,
        )

    def __reduce__(self):
        # A pickle holds a function that returns the same figures, and needs no simulator.
        return partial, (tuple, self())


cdef Counts wrap_source(shared_ptr[native.CountSource] source):
    if not source:
        return None
    cdef Counts counts = Counts.__new__(Counts)
    counts.source = source
    return counts


cdef class Primitive:
    """One native operation on one device. A call releases the GIL."""

    cdef const native.Primitive* entry
    cdef int ordinal
    cdef str device

    @property
    def written(self):
        """The positions of the arguments that a call modifies."""
        return tuple([k for k in range(64) if self.entry.written >> k & 1])

    def __call__(self, *arguments):
        cdef native.Call call
        cdef native.Trace trace
        cdef Py_ssize_t k
        cdef list copies = None
        cdef bint succeeded

        call.ordinal = self.ordinal
        for stream in <tuple>get_value(streams):
            if stream.device == self.device:
                call.stream = stream._number
        if <unsigned long>PyThread_get_thread_ident() == main_thread:
            call.interrupted = interrupted
        call.arguments.resize(len(arguments))
        for k in range(len(arguments)):
            argument = arguments[k]
            if cnp.PyArray_Check(argument):
                held = pack_host_array(argument, &call.arguments[k], self.entry.written >> k & 1)
                if held is not argument:
                    copies = [copies, held]
            else:
                pack(argument, &call.arguments[k])

        cdef tuple listeners = get_value(profiles)
        if listeners:
            call.trace = &trace
        with nogil:
            succeeded = self.entry.run(call)
        if not succeeded and call.error == native.ErrorKind.interrupt:
            raise_pending()
        if listeners:
            self.report(&trace, listeners)
        if not succeeded:
            raise errors[<int>call.error](call.message.decode(errors="replace"))

        if call.results.size() > 1:
            return tuple([unpack(&call.results[k]) for k in range(<Py_ssize_t>call.results.size())])
        return unpack(&call.results[0]) if call.results.size() else None

    cdef report(self, native.Trace* trace, tuple listeners):
        kernels = [(kernel.name.decode(), wrap_source(kernel.counts)) for kernel in trace.kernels]
        steps = [wrap_source(step) for step in trace.steps]
        for profile in listeners:
            profile._record(
                self.device, kernels, steps, trace.bytes_to_host, trace.bytes_to_device, trace.syncs
            )


ctypedef const native.Backend* (*BackendEntry)() noexcept nogil


def load_primitives(path, int ordinal, str device):
    """Return by name the primitives of the backend library at `path`, for one of its devices."""
    cdef bytes encoded = os.fsencode(path)
    cdef void* library = dlopen(encoded, RTLD_NOW | RTLD_LOCAL)
    cdef void* entry = dlsym(library, "npsparse_backend") if library else NULL
    if not entry:
        raise OSError(dlerror().decode(errors="replace"))
    cdef const native.Backend* backend = (<BackendEntry>entry)()

    cdef Primitive primitive
    cdef dict primitives = {}
    for k in range(backend.primitives.size()):
        primitive = Primitive.__new__(Primitive)
        primitive.entry = &backend.primitives[0][k]
        primitive.ordinal = ordinal
        primitive.device = device
        name = primitive.entry.name.decode()
        if primitives.setdefault(name, primitive) is not primitive:
            raise ImportError(f"{path} registers the primitive {name!r} twice")
    return primitives
