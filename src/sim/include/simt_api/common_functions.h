#pragma once

#include <cstdint>
#include <type_traits>

#include "src/sim/markers.h"
#include "src/sim/threads.h"

struct dim3 {
    uint32_t x, y, z;

    NPS_ANYWHERE constexpr dim3(uint32_t x = 1, uint32_t y = 1, uint32_t z = 1)
        : x(x), y(y), z(z) {}
};

inline constexpr int32_t warpSize = 32;

namespace nps::sim {

struct Coordinates {
    dim3 thread, block_size, block, grid_size;
};

#ifdef NPS_DEVICE_RULES

__simt_callee__ const Coordinates& thread_coordinates();

#else

extern __attribute__((visibility("hidden"))) Coordinates coordinates;

inline const Coordinates& thread_coordinates() { return coordinates; }

#endif

template <class... Parameters>
__aicore__ void call_in_threads(void (*function)(Parameters...), dim3 threads,
                                typename std::common_type<Parameters>::type... arguments) {
    static_assert(((std::is_arithmetic_v<Parameters> || std::is_enum_v<Parameters> ||
                    std::is_pointer_v<Parameters>) &&
                   ...),
                  "a SIMT function takes only scalars and pointers, by value");
#ifndef NPS_DEVICE_RULES
    auto body = [=] { function(arguments...); };
    run_threads(
        threads.x, threads.y, threads.z,
        [](void* closure) { (*static_cast<decltype(body)*>(closure))(); }, &body);
#endif
}

}  // namespace nps::sim

#define threadIdx (::nps::sim::thread_coordinates().thread)
#define blockDim (::nps::sim::thread_coordinates().block_size)
#define blockIdx (::nps::sim::thread_coordinates().block)
#define gridDim (::nps::sim::thread_coordinates().grid_size)

template <auto function, class... Arguments>
__aicore__ inline void asc_vf_call(dim3 threads, Arguments... arguments) {
    ::nps::sim::call_in_threads(function, threads, arguments...);
}
