# DLPack capsules. The structs have the layout that version 1.0 of the standard gives them.

from cpython.pycapsule cimport PyCapsule_GetPointer, PyCapsule_IsValid, PyCapsule_New
from cpython.ref cimport Py_DECREF, Py_INCREF
from libc.stdint cimport int32_t, uint8_t, uint16_t, uint32_t, uint64_t
from libcpp.vector cimport vector


cdef extern from "Python.h":
    bint Py_IsInitialized() nogil


cdef struct DLTensor:
    void* data
    int32_t device_type, device_id, ndim
    uint8_t type_code, bits
    uint16_t lanes
    int64_t* shape
    int64_t* strides
    uint64_t byte_offset


cdef struct DLManagedTensor:
    DLTensor tensor
    void* manager
    void (*deleter)(DLManagedTensor*) noexcept nogil


cdef struct DLManagedTensorVersioned:
    uint32_t major, minor
    void* manager
    void (*deleter)(DLManagedTensorVersioned*) noexcept nogil
    uint64_t flags
    DLTensor tensor


ctypedef fused Managed:
    DLManagedTensor
    DLManagedTensorVersioned


cdef class Loan:
    """All that a consumer points into. It lives until the consumer calls the deleter."""

    cdef DLManagedTensor plain
    cdef DLManagedTensorVersioned versioned
    cdef vector[int64_t] shape, strides
    cdef object owner


cdef void end_loan(Managed* managed) noexcept nogil:
    if Py_IsInitialized():
        with gil:
            Py_DECREF(<object>managed.manager)


# A consumer that takes the loan over renames the capsule.
cdef void drop_capsule(object capsule) noexcept:
    if PyCapsule_IsValid(capsule, "dltensor"):
        end_loan(<DLManagedTensor*>PyCapsule_GetPointer(capsule, "dltensor"))
    elif PyCapsule_IsValid(capsule, "dltensor_versioned"):
        end_loan(<DLManagedTensorVersioned*>PyCapsule_GetPointer(capsule, "dltensor_versioned"))


def dlpack_capsule(layout, size_t address, device, owner, max_version, uint64_t flags):
    """Lend `owner`'s memory on `device`, laid out from `address` as the NumPy array `layout` is."""
    dtype, width = layout.dtype, layout.itemsize
    code = 4 if is_bfloat16(dtype) else {"i": 0, "u": 1, "f": 2, "c": 5, "b": 6}.get(dtype.kind)
    if code is None or dtype.char in "gG":
        raise BufferError(f"DLPack has no type for {dtype}")
    if any([n > 1 and step % width for n, step in zip(layout.shape, layout.strides)]):
        raise BufferError("DLPack needs strides that are whole elements")
    cdef Loan loan = Loan()
    loan.owner, loan.shape, loan.strides = owner, layout.shape, [s // width for s in layout.strides]
    # The offset is part of the address, because torch_npu ignores byte_offset.
    cdef DLTensor tensor = DLTensor(
        <void*>address, device[0], device[1], layout.ndim, code, 8 * width, 1,
        loan.shape.data(), loan.strides.data(), 0,
    )
    if max_version is not None and max_version[0] >= 1:
        loan.versioned = DLManagedTensorVersioned(
            1, 0, <void*>loan, end_loan[DLManagedTensorVersioned], flags, tensor
        )
        capsule = PyCapsule_New(&loan.versioned, "dltensor_versioned", drop_capsule)
    elif flags & 1:
        raise BufferError("a read-only array can be lent only by DLPack 1.0 or later")
    else:
        loan.plain = DLManagedTensor(tensor, <void*>loan, end_loan[DLManagedTensor])
        capsule = PyCapsule_New(&loan.plain, "dltensor", drop_capsule)
    Py_INCREF(loan)
    return capsule
