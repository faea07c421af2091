# NumPy resizes only an array whose memory came from an allocation handler. So each array that is to
# own a block of ours gets a handler to itself, which hands out that block once and is malloc after.

cdef extern from *:
    """
    #include <algorithm>
    #include <cstdlib>
    #include <cstring>
    #include <new>

    struct Heir {
        PyDataMem_Handler handler;
        PyObject* source;  // keeps the block alive
        void* block;
        size_t bytes;
        bool offers;

        static void* allocate(void* context, size_t bytes) {
            Heir* const heir = static_cast<Heir*>(context);
            if (!heir->offers || bytes != heir->bytes) return std::malloc(bytes);
            heir->offers = false;
            return heir->block;
        }

        static void* allocate_zeros(void*, size_t count, size_t width) {
            return std::calloc(count, width);
        }

        static void* reallocate(void* context, void* memory, size_t bytes) {
            Heir* const heir = static_cast<Heir*>(context);
            if (memory != heir->block) return std::realloc(memory, bytes);
            void* const moved = std::malloc(bytes);
            if (!moved) return nullptr;
            std::memcpy(moved, memory, std::min(bytes, heir->bytes));
            release(context, memory, 0);
            return moved;
        }

        static void release(void* context, void* memory, size_t) {
            Heir* const heir = static_cast<Heir*>(context);
            if (memory != heir->block) return std::free(memory);
            heir->block = nullptr;
            Py_CLEAR(heir->source);
        }

        static void destroy(PyObject* capsule) {
            Heir* const heir = static_cast<Heir*>(PyCapsule_GetPointer(capsule, "mem_handler"));
            Py_XDECREF(heir->source);
            delete heir;
        }
    };

    static PyObject* inherit_memory(PyArrayObject* source) {
        Heir* const heir = new (std::nothrow) Heir{
            {"npsparse", 1, {nullptr, Heir::allocate, Heir::allocate_zeros, Heir::reallocate, Heir::release}},
            nullptr, PyArray_DATA(source), static_cast<size_t>(PyArray_NBYTES(source)), false};
        if (!heir) return PyErr_NoMemory();
        heir->handler.allocator.ctx = heir;
        PyObject* const capsule = PyCapsule_New(heir, "mem_handler", Heir::destroy);
        if (!capsule) return delete heir, nullptr;
        heir->source = Py_NewRef(source);
        PyObject* const earlier = PyDataMem_SetHandler(capsule);
        Py_DECREF(capsule);  // the context holds it now
        if (!earlier) return nullptr;
        heir->offers = true;
        PyObject* array = PyArray_SimpleNew(PyArray_NDIM(source), PyArray_DIMS(source), PyArray_TYPE(source));
        PyObject* const ours = PyDataMem_SetHandler(earlier);
        Py_DECREF(earlier);
        if (!ours) Py_CLEAR(array);
        Py_XDECREF(ours);
        return array;
    }
    """
    object inherit_memory(cnp.ndarray source)


def owned(cnp.ndarray result not None):
    """Return a primitive's result, which nothing else may use, as an array that owns its memory."""
    if cnp.PyArray_CHKFLAGS(result, cnp.NPY_ARRAY_OWNDATA):
        return result
    if cnp.PyArray_SIZE(result) == 0 or not cnp.PyArray_ISCARRAY(result):
        return result.copy()
    return inherit_memory(result)
