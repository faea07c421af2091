// The Ascend 950 runs kernels as SIMT threads. All device code reaches memory through the load and
// store below, which is where the simulator checks it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "kernel_operator.h"
#include "kernels/common/compiler.h"
#include "kernels/common/fault.h"
#include "simt_api/asc_simt.h"

#ifdef NPS_SIMULATED
#define NPS_ELEMENT(array, i, access) ::nps::sim::element(array, i, access)
#else
#define NPS_ELEMENT(array, i, access) array[i]
#endif

#define NPS_DEVICE __simt_callee__ __aicore__ inline
#if defined(NPS_DEVICE_RULES)
// The clang pass tells a checked access from a raw one by the function that holds it.
#define NPS_ACCESSOR NPS_DEVICE
#else
#define NPS_ACCESSOR __attribute__((always_inline)) NPS_DEVICE
#endif
#define NPS_GM __gm__

// bisheng's pass for the host ignores __gm__ and __ubuf__, as the simulator does. There an overload
// for UB would redefine the one for global memory.
#if defined(__NPU_ARCH__) && !defined(NPS_SIMULATED)
#define NPS_UB_OVERLOADS
#endif

namespace nps {

inline constexpr int32_t kWarpSize = 32;

// The most that leave each thread 64 registers, which software float64 needs.
inline constexpr int32_t kBlockThreads = 512;

// An array in the unified buffer (UB), which the threads of one block share.
template <class T>
using Shared = __ubuf__ T*;

// The chip cannot move a struct through a qualified pointer; value types overload these by field.
template <class T>
using IfScalar = std::enable_if_t<std::is_arithmetic_v<T>, int>;

template <class T, IfScalar<T> = 0>
NPS_ACCESSOR T load(__gm__ const T* array, int64_t i) {
    typedef T NPS_MAY_ALIAS Element;
    return NPS_ELEMENT(reinterpret_cast<__gm__ const Element*>(array), i, "load");
}

template <class T, IfScalar<T> = 0>
NPS_ACCESSOR void store(__gm__ T* array, int64_t i, T value) {
    typedef T NPS_MAY_ALIAS Element;
    NPS_ELEMENT(reinterpret_cast<__gm__ Element*>(array), i, "store") = value;
}

#ifdef NPS_UB_OVERLOADS
template <class T, IfScalar<T> = 0>
NPS_ACCESSOR T load(__ubuf__ const T* array, int64_t i) {
    typedef T NPS_MAY_ALIAS Element;
    return reinterpret_cast<__ubuf__ const Element*>(array)[i];
}

template <class T, IfScalar<T> = 0>
NPS_ACCESSOR void store(__ubuf__ T* array, int64_t i, T value) {
    typedef T NPS_MAY_ALIAS Element;
    reinterpret_cast<__ubuf__ Element*>(array)[i] = value;
}
#endif

// Sets the device's fault word, which the host reads when it next waits. The first fault stays:
// later ones may only be its consequences.
NPS_DEVICE void report(__gm__ uint32_t* fault_word, Fault fault) {
    asc_atomic_cas(fault_word, static_cast<uint32_t>(Fault::none), static_cast<uint32_t>(fault));
}

inline constexpr size_t kSharedAlignment = 32;

// The dynamic UB that a launch must ask for, for each SharedMemory::take of its kernel.
template <class T>
constexpr size_t shared_bytes(size_t count) {
    return (count * sizeof(T) + kSharedAlignment - 1) / kSharedAlignment * kSharedAlignment;
}

// Divides a block's dynamic UB into arrays. It lives in the kernel's entry, not in its threads.
class SharedMemory {
  public:
    __aicore__ SharedMemory() : used_(0) {}

    template <class T>
    __aicore__ inline Shared<T> take(size_t count) {
        const size_t offset = (used_ + kSharedAlignment - 1) / kSharedAlignment * kSharedAlignment;
        used_ = offset + count * sizeof(T);
#ifdef NPS_SIMULATED
        return static_cast<T*>(sim::dynamic_ub_array(offset, count * sizeof(T)));
#else
        extern __ubuf__ uint8_t dynamic_ub[];
        return reinterpret_cast<Shared<T> >(dynamic_ub + offset);
#endif
    }

  private:
    size_t used_;
};

}  // namespace nps
