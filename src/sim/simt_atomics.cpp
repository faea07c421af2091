// Threads run one at a time, so a plain update is atomic. Built with -fwrapv.
#include <algorithm>

#include "simt_api/device_atomic_functions.h"
#include "src/sim/failure.h"
#include "src/sim/memory.h"

using namespace nps::sim;

namespace {

constexpr auto asc_atomic_add_step = [](auto old, auto value) { return old + value; };
constexpr auto asc_atomic_max_step = [](auto old, auto value) { return std::max(old, value); };
constexpr auto asc_atomic_or_step = [](auto old, auto value) { return old | value; };

template <class T, class Step>
T update(T* address, T value, Step step) {
    T& target = element(address, 0, "atomic update", timing::Use::atomic);
    if (sizeof(T) == 8 && is_on_chip(address)) fail("UB has no 64-bit atomics");
    const T old = target;
    target = step(old, value);
    return old;
}

}  // namespace

#define NPS_DEFINE_ATOMIC(space, T, name) \
    T name(T* address, T value) { return update(address, value, name##_step); }

#define NPS_DEFINE_ATOMIC_CAS(space, T)                                               \
    T asc_atomic_cas(T* address, T expected, T value) {                               \
        return update(address, value,                                                 \
                      [&](T old, T fresh) { return old == expected ? fresh : old; }); \
    }

NPS_GLOBAL_ATOMICS(NPS_DEFINE_ATOMIC)
