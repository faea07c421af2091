// Numbers the marked slots of a tile, by a whole block.
#pragma once

#include "kernels/ascend950/block.h"

namespace nps {

class Marks {
  public:
    static constexpr size_t kBytesPerThread = sizeof(uint32_t) + sizeof(int32_t);

    NPS_DEVICE explicit Marks(Arena& arena)
        : bits_(arena.take<uint32_t>(1)), earlier_(arena.take<int32_t>(1)) {}

    // Marks the slots at which `test.holds`, and returns their number. It ends with a barrier.
    template <class Test>
    NPS_DEVICE int32_t find(const Test& test, int32_t count) const {
        for (int32_t slot = thread_rank(); slot - lane_rank() <= count; slot += block_size()) {
            const uint32_t bits = asc_ballot(slot < count && test.holds(slot));
            if (lane_rank() == 0) store(bits_, slot >> 5, bits);
        }
        asc_syncthreads();
        if (warp_rank() == 0) count_earlier(count / 32 + 1);
        asc_syncthreads();
        return before(count);
    }

    NPS_DEVICE bool holds(int32_t slot) const {
        return (load(bits_, slot >> 5) >> (slot & 31) & 1) != 0;
    }

    NPS_DEVICE int32_t before(int32_t slot) const {
        const uint32_t bits = load(bits_, slot >> 5) & ((1u << (slot & 31)) - 1);
        return load(earlier_, slot >> 5) + __popc(bits);
    }

    // Moves the marked elements together. It ends with a barrier.
    template <class T>
    NPS_DEVICE void close_up(Shared<T> array, int32_t count) const {
        for (int32_t slot = thread_rank(); slot - thread_rank() < count; slot += block_size()) {
            const bool stays = slot < count && holds(slot);
            const T element = stays ? load(array, slot) : T{};
            asc_syncthreads();
            if (stays) store(array, before(slot), element);
        }
        asc_syncthreads();
    }

  private:
    NPS_DEVICE void count_earlier(int32_t words) const {
        const int32_t per_lane = (words + kWarpSize - 1) / kWarpSize;
        const int32_t begin = lane_rank() * per_lane;
        const int32_t end = smaller(begin + per_lane, words);
        int32_t own = 0;
        for (int32_t word = begin; word < end; ++word) own += __popc(load(bits_, word));
        int32_t earlier = warp_running_sum(own) - own;
        for (int32_t word = begin; word < end; ++word) {
            store(earlier_, word, earlier);
            earlier += __popc(load(bits_, word));
        }
    }

    Shared<uint32_t> bits_;
    Shared<int32_t> earlier_;
};

}  // namespace nps
