// Copies between arrays in global memory, through two tiles in turn.
#pragma once

#include "kernels/ascend910b/vector/staged.h"

namespace nps::vec {

class Relay {
  public:
    __aicore__ explicit Relay(UnifiedBuffer& ub) : tiles_(ub, kBytes) {}

    NPS_DEVICE void copy(Out<uint8_t> to, In<uint8_t> from, int64_t bytes) {
        for (int64_t done = 0; done < bytes; done += kBytes) {
            const auto count = static_cast<int32_t>(smaller<int64_t>(bytes - done, kBytes));
            const Tile<uint8_t> tile = tiles_.next();
            copy_in<uint8_t>(tile, from + done, count);
            hand_over<Event::MTE2_MTE3, Event::MTE3_MTE2>();
            copy_out<uint8_t>(to + done, tile, count);
        }
    }

  private:
    static constexpr int32_t kBytes = 32 * 1024;

    Staged<uint8_t> tiles_;
};

}  // namespace nps::vec
