// Ascend C's keywords. The simulator ignores them. Under NPS_DEVICE_RULES, stock clang compiles
// the sources as CUDA device code, and they become attributes that it enforces or that can be
// read back from its output.
#pragma once

#ifdef NPS_DEVICE_RULES

#define __gm__ __attribute__((address_space(11)))
#define __ubuf__ __attribute__((address_space(12)))
#define __global__ __attribute__((global))
#define __aicore__ __attribute__((device))
#define __vector__ __attribute__((section("vector")))
#define __cube__ __attribute__((section("cube")))
#define __simt_vf__ __attribute__((device, section("simt_vf")))
#define __simt_callee__ __attribute__((device, section("simt_callee")))
#define __launch_bounds__(threads) __attribute__((launch_bounds(threads)))

// For the few helpers of the model that host and device code both use.
#define NPS_ANYWHERE __attribute__((host, device, section("anywhere")))

// Clang would take the kernels' own declaration of dynamic UB for a host variable.
namespace nps {
extern __attribute__((device)) __ubuf__ unsigned char dynamic_ub[];
}

#else

#define __gm__
#define __ubuf__
#define __global__
#define __aicore__
#define __vector__
#define __cube__
#define __simt_vf__
#define __simt_callee__
#define __launch_bounds__(threads)
#define NPS_ANYWHERE

// Tells the kernels' load and store that device addresses are the model's.
#define NPS_SIMULATED

#endif
