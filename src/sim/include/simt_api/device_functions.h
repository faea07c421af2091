// The barrier and bit operations. The overloads are exactly the vendor's, so that a call that would
// be ambiguous there is ambiguous here.
#pragma once

#include <cstdint>

#include "src/sim/markers.h"
#include "src/sim/threads.h"

__simt_callee__ void asc_syncthreads(nps::sim::Site site = {});

__simt_callee__ int __popc(unsigned int x);
__simt_callee__ int __popc(unsigned long x);
__simt_callee__ int __popc(unsigned long long x);
__simt_callee__ int __clz(int x);
__simt_callee__ int __clz(long x);
__simt_callee__ int __clz(long long x);
__simt_callee__ int __ffs(int x);
__simt_callee__ int __ffs(long x);
__simt_callee__ int __ffs(long long x);
