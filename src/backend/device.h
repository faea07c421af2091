// Each backend has its own class Device, with the same members for shared host code to use:
//
//   Scope(Call&, uint64_t written)           brackets a call; its device() starts on first use
//   static constexpr bool is_host            whether its memory is NumPy's
//   Array allocate(int64_t size, DType)      uninitialised; size may be 0
//   void zero(Array&)
//   int64_t read(const Array&, int64_t i)    one int32 or int64 element; waits for the device
//   PoolSizes pool_sizes()                   the bytes that arrays hold, and those kept for reuse
//   void release_cached_memory()             gives the latter back
//   void set_pool_limit(int64_t bytes)       of their sum
//   int64_t parallelism()                    how many items keep the device busy
//   void launch<Kernel>(Work, arguments...)  Kernel::body(i, arguments...) for each item
//
// A kernel's Fault is raised by `launch` on the CPU, and by the next wait on Ascend. There, later
// kernels still run on whatever the faulty one left, so each must check what it reads.
#pragma once

#if defined(NPS_ASCEND950) || defined(NPS_ASCEND910B)
#include "src/ascend/device.h"
#else
#include "src/cpu/device.h"
#endif
