// Finds the k largest floats of each row in a tile, by stable sorts on the digits of their order.
//
// A value's key is a signed integer of as many words, which rises as the value falls: the magnitude
// of a negative number, and otherwise its complement. The row stands above the key.
#pragma once

#include "kernels/ascend910b/vector/planar/chain.h"
#include "kernels/ascend910b/vector/planar/planes.h"
#include "kernels/ascend910b/vector/sorter.h"
#include "kernels/common/fused/order_keys.h"

namespace nps::vec {

// An entry's row is (word - first) >> shift. Rows do not fall, and are below 2^26.
struct RowLabels {
    Ints words;
    int32_t first;
    uint32_t shift;
};

// The members are given in order. It overwrites the sorter's tiles, the mask and `keys`.
struct LargestFinder {
    // Leaves the places of the chosen values in `kept`, rising, and returns their number.
    NPS_DEVICE int32_t find(const Ints& kept, int32_t k) const {
        const int32_t count = find_candidates(kept);
        if (count <= k || take_leading(kept, count, k) == count) return count;
        for (int32_t digit = 0; digit <= values.parts; ++digit) {
            const Ints digits = make_digit(digit);
            if (digit == values.parts) {
                Chain(sorter.spare(1), rows.words, size)
                    .plus(-rows.first)
                    .right(rows.shift)
                    .left(2 * digit);
                plus(digits, digits, sorter.spare(1), size);
            }
            gather(keys, digits, kept, count);
            plus_scalar(keys, keys, kFirstKey, count);
            sorter.sort(keys, kept, kept, count);
        }
        const int32_t chosen = take_leading(kept, count, k);
        plus_scalar(keys, keys, kFirstKey, chosen);
        sorter.sort(keys, kept, kept, chosen);
        plus_scalar(kept, keys, -kFirstKey, chosen);
        return chosen;
    }

    const Sorter& sorter;
    const Mask& mask;
    Ints places;
    Ints keys;
    planar::Planes values;
    RowLabels rows;
    int32_t size;
    uint64_t threshold;  // its bits, or kNoThreshold

  private:
    using Chain = planar::Chain;

    // A key is below the threshold's if subtracting that, digit by digit, ends with a borrow.
    NPS_DEVICE int32_t find_candidates(const Ints& kept) const {
        if (threshold == kNoThreshold) {
            copy(kept, places, size);
            return size;
        }
        const uint64_t sign = uint64_t{1} << (32 * values.parts - 1);
        const auto magnitude = static_cast<int64_t>(threshold & (sign - 1));
        const int64_t limit = threshold > sign ? magnitude : ~magnitude;
        const Ints borrows = keys;
        fill(borrows, 0, size);
        for (int32_t digit = 0; digit <= values.parts; ++digit) {
            const int64_t rest = limit >> kKeyBits * digit;
            const int64_t bound =
                digit < values.parts ? rest & ((1 << kKeyBits) - 1) : rest + bias();
            Chain(borrows, make_digit(digit), size)
                .minus(borrows)
                .is_below(static_cast<int32_t>(bound));
        }
        mask.mark_equal(borrows, 1, size);
        return mask.compress(kept, places, size);
    }

    // Leaves in `keys` the first k of each row among `kept`, and returns their number.
    NPS_DEVICE int32_t take_leading(const Ints& kept, int32_t count, int32_t k) const {
        const planar::Chains on{count};
        const Ints own = sorter.spare(0), back = sorter.spare(1), earlier = sorter.spare(2);
        gather(own, rows.words, kept, count);
        on(own).plus(-rows.first).right(rows.shift);
        on(back, places).plus(-4 * k).at_least(0);
        gather(earlier, own, back, count);
        on(back, places).is_below(4 * k).plus(own);
        mask.mark_equal(back, earlier, count);
        mask.invert(count);
        return mask.compress(keys, kept, count);
    }

    // What makes the highest digit, which has the key's sign, no less than zero.
    NPS_DEVICE int32_t bias() const { return 1 << (2 * values.parts - 1); }

    // Returns the first spare tile, with one digit of each key. Digits count from the lowest.
    NPS_DEVICE Ints make_digit(int32_t digit) const {
        const planar::Chains on{size};
        const Ints high = sorter.spare(0), low = sorter.spare(1);
        make_keys(high, low);
        if (digit == values.parts) {
            on(high).signed_right(32 - 2 * digit).plus(bias());
        } else if (digit == 0) {
            on(high, values.parts == 1 ? high : low).low_bits(kKeyBits);
        } else {
            on(low).right(kKeyBits);
            on(high).low_bits(kKeyBits - 2).left(2).plus(low);
        }
        return high;
    }

    // NaN comes first, or last if there is a threshold. A key of one word has no `low` one.
    NPS_DEVICE void make_keys(const Ints& high, const Ints& low) const {
        const planar::Chains on{size};
        const bool is_wide = values.parts == 2;
        const int32_t infinity = is_wide ? 0x7ff00000 : 0x7f800000;
        // With a last bit that stands for the whole low word, it tells zeros and NaNs.
        const Ints top = is_wide ? sorter.spare(2) : values[0], other = sorter.spare(3);
        if (is_wide) on(top, values[0]).times(-1).bit_or(values[0]).right(31).bit_or(values[1]);
        mask.mark_between(top, INT32_MIN + 1, INT32_MIN + infinity, other, size);
        on(high, values[values.parts - 1]).low_bits(31);
        complement_unmarked(high, high, other);
        if (is_wide) complement_unmarked(low, values[0], other);

        on(sorter.spare(2), top).low_bits(31);
        mask.mark_between(sorter.spare(2), 0, infinity, other, size);
        fill(other, threshold == kNoThreshold ? INT32_MIN : INT32_MAX, size);
        mask.choose(high, high, other, size);
        if (is_wide) mask.zero_unmarked(view<float>(low), size);
    }

    NPS_DEVICE void complement_unmarked(const Ints& to, const Ints& from, const Ints& spare) const {
        AscendC::Not(view<uint16_t>(spare), view<uint16_t>(from), 2 * size);
        AscendC::PipeBarrier<PIPE_V>();
        mask.choose(to, from, spare, size);
    }
};

}  // namespace nps::vec
