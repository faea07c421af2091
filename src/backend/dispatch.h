// From a dtype to a C++ type: each `with_*` calls a generic lambda with a Type<T> tag.
#pragma once

#include <cstdint>

#include "kernels/common/dtype.h"
#include "kernels/common/values/values.h"
#include "src/backend/device.h"
#include "src/backend/error.h"

namespace nps {

template <class T>
struct Type {
    using type = T;
};

#define NPS_TYPE(tag) typename decltype(tag)::type

[[noreturn]] inline void raise_unsupported_dtype() {
    throw Error(ErrorKind::type, "this device has no kernel for the operands' dtype");
}

template <class Body>
auto with_index(DType dtype, Body&& body) {
    if (dtype == DType::int32) return body(Type<int32_t>());
    if (dtype == DType::int64) return body(Type<int64_t>());
    throw Error(ErrorKind::type, "indices must be int32 or int64");
}

// For kernels that only move values.
template <class Body>
auto with_word(DType dtype, Body&& body) {
    const int64_t width = width_of(dtype);
    if (width == 1) return body(Type<uint8_t>());
    if (width == 2) return body(Type<uint16_t>());
    if (width == 4) return body(Type<uint32_t>());
    if (width == 8) return body(Type<uint64_t>());
    if (width == 16) return body(Type<Word128>());
    if constexpr (Device::is_host) return body(Type<Word256>());
    raise_unsupported_dtype();
}

template <class Body>
auto with_inexact(DType dtype, Body&& body) {
    if (dtype == DType::float16) return body(Type<Half>());
    if (dtype == DType::bfloat16) return body(Type<BFloat16>());
    if (dtype == DType::float32) return body(Type<float>());
    if (dtype == DType::float64) return body(Type<Float64>());
    if (dtype == DType::complex64) return body(Type<Complex<float>>());
    if (dtype == DType::complex128) return body(Type<Complex<Float64>>());
    if constexpr (Device::is_host) {
        if (dtype == DType::longdouble) return body(Type<long double>());
        if (dtype == DType::clongdouble) return body(Type<Complex<long double>>());
    }
    raise_unsupported_dtype();
}

// For kernels that only add, subtract and multiply, where signed and unsigned integers agree.
template <class Body>
auto with_ring(DType dtype, Body&& body) {
    if (dtype == DType::boolean) return body(Type<Bool>());
    if (dtype == DType::int8 || dtype == DType::uint8) return body(Type<int8_t>());
    if (dtype == DType::int16 || dtype == DType::uint16) return body(Type<int16_t>());
    if (dtype == DType::int32 || dtype == DType::uint32) return body(Type<int32_t>());
    if (dtype == DType::int64 || dtype == DType::uint64) return body(Type<int64_t>());
    return with_inexact(dtype, body);
}

template <class Body>
auto with_value(DType dtype, Body&& body) {
    if (dtype == DType::uint8) return body(Type<uint8_t>());
    if (dtype == DType::uint16) return body(Type<uint16_t>());
    if (dtype == DType::uint32) return body(Type<uint32_t>());
    if (dtype == DType::uint64) return body(Type<uint64_t>());
    return with_ring(dtype, body);
}

}  // namespace nps
