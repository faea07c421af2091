# About how many entries a call of SciPy's handles, for a `Gate`. Each function takes the arguments
# of its seam, and is negative for a kind of call at which SciPy is as quick as we are. They are
# compiled because every call pays for one, however small it is.


cdef double size_of(operand) except -1:
    """Return the number of values of an array or a matrix."""
    if not cnp.PyArray_Check(operand):
        operand = operand.data
        if not cnp.PyArray_Check(operand):
            raise TypeError("the values are not in an array")
    return cnp.PyArray_SIZE(<cnp.ndarray>operand)


cdef double width_of(cnp.ndarray dense) except -1:
    return cnp.PyArray_DIM(dense, 1) if dense is not None and cnp.PyArray_NDIM(dense) == 2 else 1


def terms_by_dense(matrix, other):
    cdef double entries = size_of(matrix), width = width_of(other), rows, columns
    if matrix._format != "csc":
        return entries * width
    # Threads that scatter must also clear and add up their own copies of the result.
    rows, columns = matrix._shape
    return -1 if 1 < width < 8 and entries < 8 * rows else entries * width / 4


def terms_by_wide(matrix, other):
    # Grouping the entries by row first costs as much as that many columns.
    return size_of(matrix) * (width_of(other) - 16)


def terms_by_sparse(matrix, other):
    cdef double rows, inner
    rows, inner = matrix._shape
    return size_of(matrix) * size_of(other) / max(inner, 1)


def entries_of_both(matrix, other, op):
    return size_of(matrix) + size_of(other)


def entries_of_rows(matrix, idx):
    return len(idx) * (1 + size_of(matrix) / size_of(matrix.indptr))


def entries_of_block(rows, columns, indptr, indices, data, double top, double bottom, left, right):
    return size_of(data) * (bottom - top) / size_of(indptr)


def entries_of_stack(blocks, axis, return_spmatrix=None):
    # A look at every block would slow a stack of many small ones.
    cdef Py_ssize_t count = len(blocks)
    if count == 0:  # this module checks no subscript
        return 0
    if count == 1:  # which SciPy copies only when it stacks rows
        return 0 if return_spmatrix is None else size_of(blocks[0])
    return size_of(blocks[0]) + size_of(blocks[count - 1])


def entries_if_axis(matrix, axis=None, out=None, *, explicit=False):
    return 0 if axis is None else size_of(matrix)


def short_rows(matrix, ufunc, data=None):
    # NumPy is slow to start a row, but quick along it.
    cdef double rows = size_of(matrix.indptr)
    return rows if size_of(matrix) < 20 * rows else -1
