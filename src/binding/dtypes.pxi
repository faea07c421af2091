# NumPy's dtypes and their codes in nps::DType.

# In the order of nps::DType.
DTYPE_NAMES = (
    "bool", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64",
    "float16", "bfloat16", "float32", "float64", "longdouble",
    "complex64", "complex128", "clongdouble",
)
cdef int bfloat16_code = DTYPE_NAMES.index("bfloat16")
cdef list dtypes = [None if name == "bfloat16" else np.dtype(name) for name in DTYPE_NAMES]
cdef dict dtype_codes = {dtype: code for code, dtype in enumerate(dtypes) if dtype is not None}


cpdef bfloat16():
    """Return the dtype. Its package is imported only now, since that can take most of a second."""
    if dtypes[bfloat16_code] is None:
        import ml_dtypes

        dtype = np.dtype(ml_dtypes.bfloat16)
        dtype_codes[dtype] = bfloat16_code
        dtypes[bfloat16_code] = dtype
    return dtypes[bfloat16_code]


cpdef bint is_bfloat16(dtype) except *:
    return dtype.itemsize == 2 and dtype.type.__name__ == "bfloat16" and dtype == bfloat16()


cdef inline quick_key(dtype):
    """An unpickled dtype is a new object, whose first hash takes microseconds. NumPy's has one."""
    if not isinstance(dtype, cnp.dtype):
        return dtype
    cdef cnp.dtype given = <cnp.dtype>dtype
    if given.type_num > cnp.NPY_CLONGDOUBLE or given.byteorder != b"=" or cnp.PyDataType_HASFIELDS(given):
        return dtype
    return cnp.PyArray_DescrFromType(given.type_num)


cpdef bint is_supported(dtype) except *:
    return quick_key(dtype) in dtype_codes or is_bfloat16(dtype)


cdef native.DType encode_dtype(dtype) except *:
    code = dtype_codes.get(quick_key(dtype))
    if code is None:
        if not (isinstance(dtype, cnp.dtype) and is_bfloat16(dtype)):
            raise TypeError(f"npsparse has no kernels for dtype {dtype}")
        code = bfloat16_code
    return <native.DType><int>code


cdef decode_dtype(native.DType code):
    return bfloat16() if <int>code == bfloat16_code else dtypes[<int>code]
