#include "src/cpu/halves/ranges.h"

#include "kernels/common/values/float16.h"

// Compilers vectorise the plain loops for SSE2 and NEON, but not with F16C.
#ifdef __F16C__
#include <immintrin.h>
#endif

namespace nps {

template <>
void widen_range<this_isa>(const Half* __restrict from, float* __restrict to, int64_t size) {
    int64_t i = 0;
#ifdef __F16C__
    for (; i + 8 <= size; i += 8) {
        const __m128i halves = _mm_loadu_si128(reinterpret_cast<const __m128i*>(from + i));
        _mm256_storeu_ps(to + i, _mm256_cvtph_ps(halves));
    }
#endif
    for (; i < size; ++i) to[i] = widen(from[i]);
}

template <>
void narrow_range<this_isa>(const float* __restrict from, Half* __restrict to, int64_t size) {
    int64_t i = 0;
#ifdef __F16C__
    for (; i + 8 <= size; i += 8) {
        const __m128i halves =
            _mm256_cvtps_ph(_mm256_loadu_ps(from + i), _MM_FROUND_TO_NEAREST_INT);
        _mm_storeu_si128(reinterpret_cast<__m128i*>(to + i), halves);
    }
#endif
    for (; i < size; ++i) to[i] = narrow<Half>(from[i]);
}

}  // namespace nps
