// Barriers, bit operations and conversions. The overloads are exactly the vendor's, so that a call
// that would be ambiguous there is ambiguous here.
#pragma once

#include <cstdint>

#include "src/sim/markers.h"
#include "src/sim/threads.h"

__simt_callee__ void asc_syncthreads(nps::sim::Site site = {});
__simt_callee__ void asc_threadfence();
__simt_callee__ void asc_threadfence_block();

__simt_callee__ int32_t laneid();
__simt_callee__ int32_t lanemask_lt();

__simt_callee__ int __popc(unsigned int x);
__simt_callee__ int __popc(unsigned long x);
__simt_callee__ int __popc(unsigned long long x);
__simt_callee__ int __clz(int x);
__simt_callee__ int __clz(long x);
__simt_callee__ int __clz(long long x);
__simt_callee__ int __ffs(int x);
__simt_callee__ int __ffs(long x);
__simt_callee__ int __ffs(long long x);
__simt_callee__ unsigned int __umulhi(unsigned int x, unsigned int y);
__simt_callee__ unsigned long long __umul64hi(unsigned long long x, unsigned long long y);

__simt_callee__ unsigned int __float_as_uint(float x);
__simt_callee__ float __uint_as_float(unsigned int x);
__simt_callee__ int __float_as_int(float x);
__simt_callee__ float __int_as_float(int x);
__simt_callee__ float __uint2float_rn(unsigned int x);
__simt_callee__ float __ull2float_rn(unsigned long long x);
