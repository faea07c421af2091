// One slot for each key, of which only the range that keys have reached is initialised. A thread's
// share of a banded matrix so touches only its own band, and the test for it is the bounds check.
#pragma once

#include <algorithm>
#include <cstdint>

#include "kernels/common/structure/tile.h"
#include "src/backend/error.h"

namespace nps {

template <class Slot>
struct Window {
    bool holds(int64_t key) const { return within(subtract(key, low), high - low); }

    // A slot starts as Slot{}.
    Slot& reach(int64_t key) {
        if (__builtin_expect(!holds(key), 0)) *this = grown(*this, key);
        return slots[key];
    }

    Segment overlap(Segment keys) const {
        return {std::clamp(low, keys.begin, keys.end), std::clamp(high, keys.begin, keys.end)};
    }

    Slot* slots;
    int64_t size;
    int64_t low = 0;
    int64_t high = 0;

  private:
    // By value, so that the caller's copy can stay in registers.
    __attribute__((noinline)) static Window grown(Window old, int64_t key) {
        constexpr int64_t margin = 1024;
        if (!within(key, old.size)) raise_if(Fault::bad_index);
        if (old.low == old.high) old.low = old.high = key;
        const int64_t low = std::min(old.low, std::max<int64_t>(key - margin, 0));
        const int64_t high = std::max(old.high, std::min(key + margin, old.size));
        std::fill(old.slots + low, old.slots + old.low, Slot{});
        std::fill(old.slots + old.high, old.slots + high, Slot{});
        return {old.slots, old.size, low, high};
    }
};

}  // namespace nps
