// The compiler's vector extensions, as wide as the instruction set's registers.
#pragma once

#include <cstdint>
#include <utility>

#include "kernels/common/kernel.h"
#include "src/cpu/isa.h"

#ifdef NPS_AVX2
#include <immintrin.h>
#endif

NPS_ISA_BEGIN

#if defined(NPS_AVX512)
constexpr int vector_bytes = 64;
#elif defined(NPS_AVX2)
constexpr int vector_bytes = 32;
#else
constexpr int vector_bytes = 16;
#endif

template <class T>
constexpr int lanes_of = vector_bytes / sizeof(T);

template <class T, int lanes>
struct VectorOf {
    typedef T type __attribute__((vector_size(lanes * sizeof(T))));
};

template <class T, int lanes = lanes_of<T>>
using Vector = typename VectorOf<T, lanes>::type;

// No load or store here needs an aligned address.
template <int lanes, class T>
NPS_DEVICE Vector<T, lanes> load_vector(const T* from) {
    typedef T Unaligned __attribute__((vector_size(lanes * sizeof(T)), aligned(1), may_alias));
    return *reinterpret_cast<const Unaligned*>(from);
}

template <class T>
NPS_DEVICE Vector<T> load_vector(const T* from) {
    return load_vector<lanes_of<T>>(from);
}

template <class V>
NPS_DEVICE void store_vector(void* to, V vector) {
    __builtin_memcpy(to, &vector, sizeof vector);
}

// A subtraction, because adding zero would turn -0.0 into 0.0.
template <class T>
NPS_DEVICE Vector<T> splat(T value) {
    return value - Vector<T>{};
}

template <class V>
NPS_DEVICE V lesser_lanes(V a, V b) {
    return a < b ? a : b;
}

template <class V>
NPS_DEVICE V greater_lanes(V a, V b) {
    return a > b ? a : b;
}

template <class V>
using LaneSequence = std::make_integer_sequence<int, sizeof(V) / sizeof(V{}[0])>;

template <class Source, class V, int... lane>
NPS_DEVICE V shuffle(V a, V b, std::integer_sequence<int, lane...>) {
#ifdef __clang__
    return __builtin_shufflevector(a, b, Source::of(lane, sizeof...(lane))...);
#else
    return __builtin_shuffle(a, b, decltype(a < b){Source::of(lane, sizeof...(lane))...});
#endif
}

// Each lane is element `Source::of(lane, lanes)` of a followed by b.
template <class Source, class V>
NPS_DEVICE V shuffle(V a, V b) {
    return shuffle<Source>(a, b, LaneSequence<V>());
}

template <int bits>
struct Partner {
    static constexpr int of(int lane, int) { return lane ^ bits; }
};

// Lane i trades places with lane i ^ bits.
template <int bits, class V>
NPS_DEVICE V swap_lanes(V vector) {
    return shuffle<Partner<bits>>(vector, vector);
}

template <class T = int32_t>
NPS_DEVICE Vector<T> lane_numbers() {
    static constexpr T numbers[] = {0, 1, 2, 3, 4, 5, 6, 7};
    static_assert(sizeof numbers >= vector_bytes);
    return load_vector(numbers);
}

// Combines all lanes with an operation on vectors.
template <class V, class Combine>
NPS_DEVICE auto reduce_lanes(V vector, Combine combine) {
    constexpr int lanes = LaneSequence<V>::size();
    static_assert(lanes <= 8);
    if constexpr (lanes > 4) vector = combine(vector, swap_lanes<4>(vector));
    if constexpr (lanes > 2) vector = combine(vector, swap_lanes<2>(vector));
    return combine(vector, swap_lanes<1>(vector))[0];
}

template <class V>
NPS_DEVICE bool any_lane(V mask) {
#ifdef NPS_AVX2
    return !_mm256_testz_si256(__m256i(mask), __m256i(mask));
#else
    const auto halves = Vector<uint64_t>(mask);
    return (halves[0] | halves[1]) != 0;
#endif
}

// For scalar loops so small that counting is a good part of them.
template <class Body>
NPS_DEVICE void for_each_unrolled(int64_t count, Body body) {
    int64_t i = 0;
    for (; i + 4 <= count; i += 4) {
        body(i);
        body(i + 1);
        body(i + 2);
        body(i + 3);
    }
    for (; i < count; ++i) body(i);
}

NPS_ISA_END
