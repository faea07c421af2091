// astype, with an item for each element. The source's dtype is chosen at run time, and is first
// widened without loss to one of four types, which keeps the number of conversions far below the
// square of the number of dtypes.
#pragma once

#include "kernels/common/dense/grid.h"
#include "kernels/common/dtype.h"
#include "kernels/common/values/convert.h"

namespace nps::dense {

template <class Wide, class Stored>
NPS_DEVICE Wide load_as(In<uint8_t> source, int64_t i) {
    return convert<Wide>(load(reinterpret_cast<In<Stored>>(source), i));
}

NPS_DEVICE_OUTLINED int64_t load_integer(DType dtype, In<uint8_t> source, int64_t i) {
    switch (dtype) {
        case DType::boolean:
            return load_as<int64_t, Bool>(source, i);
        case DType::int8:
            return load_as<int64_t, int8_t>(source, i);
        case DType::int16:
            return load_as<int64_t, int16_t>(source, i);
        case DType::int32:
            return load_as<int64_t, int32_t>(source, i);
        case DType::uint8:
            return load_as<int64_t, uint8_t>(source, i);
        case DType::uint16:
            return load_as<int64_t, uint16_t>(source, i);
        case DType::uint32:
            return load_as<int64_t, uint32_t>(source, i);
        default:
            return load_as<int64_t, int64_t>(source, i);
    }
}

NPS_DEVICE_OUTLINED Complex<float> load_single(DType dtype, In<uint8_t> source, int64_t i) {
    switch (dtype) {
        case DType::float16:
            return load_as<Complex<float>, Half>(source, i);
        case DType::bfloat16:
            return load_as<Complex<float>, BFloat16>(source, i);
        case DType::float32:
            return load_as<Complex<float>, float>(source, i);
        default:
            return load_as<Complex<float>, Complex<float>>(source, i);
    }
}

NPS_DEVICE_OUTLINED Complex<Float64> load_double(DType dtype, In<uint8_t> source, int64_t i) {
    if (dtype == DType::float64) return load_as<Complex<Float64>, Float64>(source, i);
    return load_as<Complex<Float64>, Complex<Float64>>(source, i);
}

template <class To>
NPS_DEVICE To load_converted(DType dtype, In<uint8_t> source, int64_t i) {
    switch (dtype) {
        case DType::uint64:
            return load_as<To, uint64_t>(source, i);
        case DType::float16:
        case DType::bfloat16:
        case DType::float32:
        case DType::complex64:
            return convert<To>(load_single(dtype, source, i));
        case DType::float64:
        case DType::complex128:
            return convert<To>(load_double(dtype, source, i));
        default:
            return convert<To>(load_integer(dtype, source, i));
    }
}

template <class To>
struct Cast {
    static constexpr const char* name = "cast";

    static NPS_DEVICE Fault body(int64_t i, int64_t rows, int64_t columns, Out<To> out, int64_t o0,
                                 int64_t o1, int64_t o2, In<uint8_t> source, int64_t s0, int64_t s1,
                                 int64_t s2, DType from) {
        const Position at = position_of(i, rows, columns);
        const To value = load_converted<To>(from, source, offset_of(at, s0, s1, s2));
        order_if_in_place(source, out);
        store(out, offset_of(at, o0, o1, o2), value);
        return Fault::none;
    }
};

}  // namespace nps::dense
