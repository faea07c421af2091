cdef inline bint is_plain_vector(array) noexcept:
    return (
        cnp.PyArray_CheckExact(array)
        and cnp.PyArray_NDIM(<cnp.ndarray>array) == 1
        and cnp.PyArray_ISCARRAY(<cnp.ndarray>array)
    )


def are_ready(indptr, indices, data, int64_t rows, int64_t columns):
    """Return whether these are writable NumPy vectors that fit such a matrix just as they are.

    It reads only the ends of indptr. In Python these questions outlast a small operation.
    """
    if not (is_plain_vector(indptr) and is_plain_vector(indices) and is_plain_vector(data)):
        return False
    cdef cnp.ndarray offsets = <cnp.ndarray>indptr
    cdef int64_t stored = cnp.PyArray_SIZE(<cnp.ndarray>indices)
    cdef int kind = cnp.PyArray_TYPE(offsets)
    if (
        cnp.PyArray_TYPE(<cnp.ndarray>indices) != kind
        or cnp.PyArray_SIZE(<cnp.ndarray>data) != stored
        or rows < 0
        or cnp.PyArray_SIZE(offsets) - 1 != rows
    ):
        return False
    cdef void* ends = cnp.PyArray_DATA(offsets)
    if kind == cnp.NPY_INT64:
        return (<int64_t*>ends)[0] == 0 and (<int64_t*>ends)[rows] == stored
    if kind != cnp.NPY_INT32 or (rows | columns) >> 31:
        return False
    return (<int32_t*>ends)[0] == 0 and (<int32_t*>ends)[rows] == stored
