// How a common kernel's arguments reach an Ascend core.
//
// A SIMT function takes only scalars and pointers and cannot be variadic, so every kernel's
// arguments cross as the same fixed row of words, and get their types back inside.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "kernels/common/kernel.h"

namespace nps::driver {

// With the item count and the fault word, as many arguments as the vendor's own kernels pass.
inline constexpr size_t kSlots = 17;

struct Slots {
    uint64_t word[kSlots];
};

// The host's side of a parameter, and the way there and back.
template <class T>
struct Slot {
    static_assert(std::is_integral_v<T> || std::is_enum_v<T>,
                  "a common kernel takes only pointers and integers");
    static uint64_t pack(T value) { return static_cast<uint64_t>(value); }
    NPS_DEVICE static T unpack(uint64_t word) { return static_cast<T>(word); }
};

template <class T>
struct Slot<__gm__ T*> {
    static uint64_t pack(T* pointer) { return reinterpret_cast<uint64_t>(pointer); }
    NPS_DEVICE static __gm__ T* unpack(uint64_t word) { return reinterpret_cast<__gm__ T*>(word); }
};

template <class Body>
struct Signature;

template <class... Parameters>
struct Signature<Fault(int64_t, Parameters...)> {
    static_assert(sizeof...(Parameters) <= kSlots, "too many arguments for a common kernel");
    using Positions = std::index_sequence_for<Parameters...>;

    template <class... Arguments>
    static Slots pack(Arguments... arguments) {
        return {{Slot<Parameters>::pack(arguments)...}};
    }

    template <class Kernel, size_t... K>
    NPS_DEVICE static Fault call(int64_t i, const Slots& slots, std::index_sequence<K...>) {
        return Kernel::body(i, Slot<Parameters>::unpack(slots.word[K])...);
    }
};

template <class Kernel>
using SignatureOf = Signature<decltype(Kernel::body)>;

}  // namespace nps::driver
