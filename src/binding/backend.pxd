from libc.stdint cimport int64_t, uint8_t, uint64_t
from libcpp cimport bool as cpp_bool
from libcpp.memory cimport shared_ptr
from libcpp.string cimport string
from libcpp.utility cimport pair
from libcpp.vector cimport vector

ctypedef const char* Name


cdef extern from "src/backend/backend.h" namespace "nps" nogil:
    cdef enum class DType(uint8_t):
        pass

    cdef enum class ErrorKind(uint8_t):
        interrupt

    cdef enum class Kind "nps::Value::Kind"(uint8_t):
        none, integer, integers, text, dtype, host_array, device_array, handle

    int64_t width_of(DType)

    cppclass Array:
        void* data
        int64_t size
        DType dtype
        shared_ptr[void] owner
        int64_t bytes()

    cppclass Value:
        Kind kind
        cpp_bool writable
        int64_t integer
        Array array
        vector[int64_t] integers
        string text

    cppclass KernelCounts:
        int64_t copy_bytes
        int64_t scalar_bytes
        int64_t busiest_core_work
        double mean_core_work

    cppclass Range:
        double low
        double typical
        double high

    cppclass ModelledStep:
        Range host
        Range start
        Range work
        cpp_bool waits
        const char* bound
        vector[pair[Name, double]] loads

    cppclass CountSource:
        KernelCounts counts()
        ModelledStep step()

    cppclass KernelRecord:
        const char* name
        shared_ptr[CountSource] counts

    cppclass Trace:
        vector[KernelRecord] kernels
        vector[shared_ptr[CountSource]] steps
        int64_t bytes_to_host
        int64_t bytes_to_device
        int64_t syncs

    cppclass Call:
        int ordinal
        int stream
        vector[Value] arguments
        vector[Value] results
        Trace* trace
        cpp_bool (*interrupted)() noexcept nogil
        ErrorKind error
        string message

    cppclass Primitive:
        const char* name
        uint64_t written
        cpp_bool (*run)(Call&) noexcept nogil

    cppclass Backend:
        const vector[Primitive]* primitives
