#include "simt_api/device_functions.h"

using namespace nps::sim;

void asc_syncthreads(Site site) { wait_at_barrier(site); }

int __popc(unsigned int x) { return __builtin_popcount(x); }
int __popc(unsigned long x) { return __builtin_popcountl(x); }
int __popc(unsigned long long x) { return __builtin_popcountll(x); }
int __clz(int x) { return x == 0 ? 32 : __builtin_clz(x); }
int __clz(long x) { return x == 0 ? 64 : __builtin_clzl(x); }
int __clz(long long x) { return x == 0 ? 64 : __builtin_clzll(x); }
int __ffs(int x) { return __builtin_ffs(x); }
int __ffs(long x) { return __builtin_ffsl(x); }
int __ffs(long long x) { return __builtin_ffsll(x); }
