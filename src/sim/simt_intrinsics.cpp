#include "simt_api/asc_bf16.h"
#include "simt_api/asc_fp16.h"
#include "simt_api/device_functions.h"

using namespace nps::sim;

void asc_syncthreads(Site site) { wait_at_barrier(site); }

// Threads run one at a time, so every store is visible at once.
void asc_threadfence() {}
void asc_threadfence_block() {}

int32_t laneid() { return current_lane(); }
int32_t lanemask_lt() { return (1u << current_lane()) - 1; }

int __popc(unsigned int x) { return __builtin_popcount(x); }
int __popc(unsigned long x) { return __builtin_popcountl(x); }
int __popc(unsigned long long x) { return __builtin_popcountll(x); }
int __clz(int x) { return x == 0 ? 32 : __builtin_clz(x); }
int __clz(long x) { return x == 0 ? 64 : __builtin_clzl(x); }
int __clz(long long x) { return x == 0 ? 64 : __builtin_clzll(x); }
int __ffs(int x) { return __builtin_ffs(x); }
int __ffs(long x) { return __builtin_ffsl(x); }
int __ffs(long long x) { return __builtin_ffsll(x); }

unsigned int __umulhi(unsigned int x, unsigned int y) { return uint64_t{x} * y >> 32; }
unsigned long long __umul64hi(unsigned long long x, unsigned long long y) {
    return static_cast<__uint128_t>(x) * y >> 64;
}

unsigned int __float_as_uint(float x) { return __builtin_bit_cast(unsigned int, x); }
float __uint_as_float(unsigned int x) { return __builtin_bit_cast(float, x); }
int __float_as_int(float x) { return __builtin_bit_cast(int, x); }
float __int_as_float(int x) { return __builtin_bit_cast(float, x); }
float __uint2float_rn(unsigned int x) { return static_cast<float>(x); }
float __ull2float_rn(unsigned long long x) { return static_cast<float>(x); }

float __half2float(half value) { return widen(value); }
half __float2half_rn(float value) { return round_to_half(value); }
half __ushort_as_half(unsigned short bits) { return {bits}; }
float __bfloat162float(bfloat16_t value) { return widen(value); }
bfloat16_t __float2bfloat16_rn(float value) { return round_to_bfloat16(value); }
bfloat16_t __ushort_as_bfloat16(unsigned short bits) { return {bits}; }
