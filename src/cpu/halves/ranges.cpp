#include "src/cpu/halves/ranges.h"

#include "kernels/common/values/float16.h"

// Compilers vectorise the plain loops for SSE2 and NEON, but not with F16C.
#ifdef NPS_AVX2
#include <immintrin.h>
#endif

NPS_ISA_BEGIN

void widen_range(const Half* __restrict from, float* __restrict to, int64_t size) {
    int64_t i = 0;
#ifdef NPS_AVX2
    for (; i + 8 <= size; i += 8) {
        const __m128i halves = _mm_loadu_si128(reinterpret_cast<const __m128i*>(from + i));
        _mm256_storeu_ps(to + i, _mm256_cvtph_ps(halves));
    }
#endif
    for (; i < size; ++i) to[i] = widen(from[i]);
}

void narrow_range(const float* __restrict from, Half* __restrict to, int64_t size) {
    int64_t i = 0;
#ifdef NPS_AVX2
    for (; i + 8 <= size; i += 8) {
        const __m128i halves =
            _mm256_cvtps_ph(_mm256_loadu_ps(from + i), _MM_FROUND_TO_NEAREST_INT);
        _mm_storeu_si128(reinterpret_cast<__m128i*>(to + i), halves);
    }
#endif
    for (; i < size; ++i) to[i] = narrow<Half>(from[i]);
}

NPS_ISA_END
