// The dtypes that kernels know. The binding lists NumPy's in this order.
#pragma once

#include <cstdint>

namespace nps {

enum class DType : uint8_t {
    boolean,
    int8,
    int16,
    int32,
    int64,
    uint8,
    uint16,
    uint32,
    uint64,
    float16,
    bfloat16,
    float32,
    float64,
    longdouble,
    complex64,
    complex128,
    clongdouble,
};

constexpr int64_t width_of(DType dtype) {
    switch (dtype) {
        case DType::boolean:
        case DType::int8:
        case DType::uint8:
            return 1;
        case DType::int16:
        case DType::uint16:
        case DType::float16:
        case DType::bfloat16:
            return 2;
        case DType::int32:
        case DType::uint32:
        case DType::float32:
            return 4;
        case DType::int64:
        case DType::uint64:
        case DType::float64:
        case DType::complex64:
            return 8;
        case DType::longdouble:
        case DType::complex128:
            return 16;
        case DType::clongdouble:
            return 32;
    }
    return 0;
}

// `index` if it can hold `largest`, else int64.
constexpr DType index_dtype_for(DType index, int64_t largest) {
    return largest > INT32_MAX ? DType::int64 : index;
}

}  // namespace nps
