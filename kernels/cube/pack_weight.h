// Packs a weight as layout.h describes. An item is a word of it, padded to `rows` by `columns`.
#pragma once

#include "kernels/common/kernel.h"
#include "kernels/cube/layout.h"

namespace nps::cube {

struct PackWeight {
    static constexpr const char* name = "pack_weight";
    static constexpr int64_t kPerWord = 4;

    NPS_DEVICE static Fault body(int64_t i, In<uint16_t> weight, int64_t n, int64_t k, int64_t rows,
                                 int64_t columns, Out<uint64_t> packed) {
        const int64_t row = i * kPerWord / columns;
        const int64_t column = i * kPerWord - row * columns;
        uint64_t word = 0;
        for (int64_t j = 0; row < n && j < kPerWord && column + j < k; ++j) {
            word |= static_cast<uint64_t>(load(weight, row * k + column + j)) << 16 * j;
        }
        const int64_t panel = row / kPanel * kPanel;
        const int64_t strip = column / kSide * kSide;
        const int64_t place = panel * columns + strip * smaller(rows - panel, kPanel) +
                              (row - panel) * kSide + column - strip;
        store(packed, place / kPerWord, word);
        return Fault::none;
    }
};

}  // namespace nps::cube
