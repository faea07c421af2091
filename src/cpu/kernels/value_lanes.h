// Floating-point values as vectors of their parts: a complex number has two, a real number one.
#pragma once

#include "kernels/common/values/values.h"
#include "src/cpu/kernels/simd.h"

NPS_ISA_BEGIN

template <class T>
struct Parts {
    using type = T;
};

template <class Real>
struct Parts<Complex<Real>> {
    using type = Real;
};

template <class T>
using PartOf = typename Parts<T>::type;

template <class T>
constexpr int parts_in = sizeof(T) / sizeof(PartOf<T>);

template <class T>
constexpr bool has_lanes = is_float16<T> || (is_real<PartOf<T>> && sizeof(PartOf<T>) <= 8);

// GCC 12 warns about its own AVX-512 conversions that take no mask.
constexpr uint16_t all_lanes = 0xffff;

template <int lanes, class Part>
NPS_DEVICE Vector<Accumulator<Part>, lanes> load_widened(const Part* from) {
#ifdef NPS_AVX512
    if constexpr (std::is_same_v<Part, Half> && lanes == 16)
        return _mm512_maskz_cvtph_ps(all_lanes, __m256i(load_vector<16>(&from->bits)));
#endif
#ifdef NPS_AVX2
    if constexpr (std::is_same_v<Part, Half> && lanes == 8)
        return _mm256_cvtph_ps(_mm_loadu_si128(reinterpret_cast<const __m128i*>(from)));
#endif
    if constexpr (std::is_same_v<Part, BFloat16>) {
        const auto bits = load_vector<lanes>(&from->bits);
        return Vector<float, lanes>(__builtin_convertvector(bits, Vector<uint32_t, lanes>) << 16);
    } else if constexpr (std::is_same_v<Part, Half>) {
        float widened[lanes];
        for (int lane = 0; lane < lanes; ++lane) widened[lane] = widen(from[lane]);
        return load_vector<lanes>(widened);
    } else {
        return load_vector<lanes>(from);
    }
}

template <class Part, class V>
NPS_DEVICE void store_narrowed(Part* to, V vector) {
#ifdef NPS_AVX512
    if constexpr (std::is_same_v<Part, Half> && sizeof vector == 64)
        return store_vector(to,
                            _mm512_maskz_cvtps_ph(all_lanes, vector, _MM_FROUND_TO_NEAREST_INT));
#endif
#ifdef NPS_AVX2
    if constexpr (std::is_same_v<Part, Half> && sizeof vector == 32)
        return store_vector(to, _mm256_cvtps_ph(vector, _MM_FROUND_TO_NEAREST_INT));
#endif
    if constexpr (is_float16<Part>) {
        for (unsigned lane = 0; lane < sizeof vector / 4; ++lane)
            to[lane] = narrow<Part>(vector[lane]);
    } else {
        store_vector(to, vector);
    }
}

// Bit for bit what `multiply` gives for each value.
template <class Sum, class V>
NPS_DEVICE V multiply_lanes(Sum factor, V parts) {
    if constexpr (is_complex<Sum>) {
        V signs;
        for (unsigned lane = 0; lane < LaneSequence<V>::size(); ++lane)
            signs[lane] = lane % 2 ? 1 : -1;
        return factor.real * parts + (factor.imag * signs) * swap_lanes<1>(parts);
    } else {
        return factor * parts;
    }
}

NPS_ISA_END
