// Rows of the product by sorting their terms, for rows with few terms spread over many columns.
// Sorting looks only at columns and leaves a plan, by which a whole batch's values are then added
// in two flat loops. Rows that are one another shifted, as on a grid, share one plan.
#pragma once

#include <algorithm>
#include <cstring>

#include "src/cpu/kernels/packing.h"
#include "src/cpu/kernels/sort_network.h"
#include "src/cpu/kernels/spgemm/terms.h"

NPS_ISA_BEGIN

constexpr int most_sorted_terms = network::most_keys;

// The bits that hold every number up to `largest`.
NPS_DEVICE int bits_for(uint32_t largest) { return 32 - __builtin_clz(largest | 1); }

// A key holds a term's column, less `origin`, above its position. If both do not fit, the column's
// lowest bits are left out.
struct KeyLayout {
    int32_t origin;
    int position_bits;
    int dropped_bits;

    static NPS_DEVICE KeyLayout of(int32_t origin, int64_t span, int count) {
        const int position_bits = bits_for(count - 1);
        return {origin, position_bits, larger(bits_for(span - 1) + position_bits - 31, 0)};
    }

    // Long rows with many bits dropped could take long to settle.
    NPS_DEVICE bool can_sort(int count) const {
        return count <= most_sorted_terms && (count <= 256 || dropped_bits <= 3);
    }

    // For a vector of terms from position `at` on.
    NPS_DEVICE network::Keys keys(const int32_t* columns, int at) const {
        const auto offsets = Vector<uint32_t>(load_vector(columns + at)) - uint32_t(origin);
        return network::Keys(offsets >> dropped_bits << position_bits) | (lane_numbers() + at);
    }

    template <class Key>
    NPS_DEVICE Key position(Key key) const {
        return key & ((1 << position_bits) - 1);
    }
};

// Completes a sort whose keys lacked some bits; a term is seldom far from its place.
inline void settle_keys(int32_t* keys, int count, const int32_t* columns, KeyLayout layout) {
    for (int i = 1; i < count; ++i) {
        const int32_t key = keys[i];
        const int32_t column = columns[layout.position(key)];
        int to = i;
        for (; to > 0 && columns[layout.position(keys[to - 1])] > column; --to)
            keys[to] = keys[to - 1];
        keys[to] = key;
    }
}

// Whether two runs of more columns than a vector's lanes are the same but for a constant.
NPS_DEVICE bool are_shifted(const int32_t* a, const int32_t* b, int count) {
    constexpr int lanes = lanes_of<int32_t>;
    const auto shift = splat(b[0] - a[0]);
    const auto change_at = [&](int at) __attribute__((always_inline)) {
        return (load_vector(b + at) - load_vector(a + at)) ^ shift;
    };
    auto changes = change_at(count - lanes);
    if (any_lane(changes)) return false;
    for (int at = 0; at < count - lanes; at += lanes) changes |= change_at(at);
    return !any_lane(changes);
}

// Which of a batch's terms make each entry of some consecutive rows. A row is given by the position
// of its first term and their count; its columns go to `to`, and their number is returned.
class MergePlan {
  public:
    int entries() const { return size_.entries; }

    // A branch on whether a column repeats pays only where it seldom does.
    void expect_repeats(bool are_common) { always_merges_ = are_common; }

    static constexpr int most_short_rows = 64;

    // For consecutive rows of no more terms than a vector's lanes, and columns under 2**28. Row i
    // starts at term bounds[i], and is appended to `out` with ends[i] as its end.
    __attribute__((noinline)) void add_short_rows(const int32_t* columns, const int32_t* bounds,
                                                  int rows, int64_t* ends, RowBuffer& out) {
        constexpr int lanes = network::lanes;
        constexpr KeyLayout layout{0, 3, 0};
        for (int i = 0; i < rows; ++i) {
            store_vector(
                held_keys() + i * lanes,
                network::padded(layout.keys(columns + bounds[i], 0), bounds[i + 1] - bounds[i]));
        }
        network::sort_each(reinterpret_cast<network::Keys*>(held_keys()), rows);
        find_repeats(rows, layout);
        Size size = size_;
        const int64_t before = out.size - size.entries;
        int32_t* const to = out.columns + before;
        for (int i = 0; i < rows; ++i) {
            size = note_keys(i, same_[i] & ~1u, bounds[i], bounds[i + 1] - bounds[i], layout, to,
                             size);
            ends[i] = before + size.entries;
        }
        size_ = size;
        out.size = before + size.entries;
    }

    __attribute__((noinline)) int add_row(const int32_t* columns, int first, int count,
                                          KeyLayout layout, int32_t* to) {
        for (int i = 0; i < count; i += network::lanes)
            store_vector(held_keys() + i, layout.keys(columns + first, i));
        sort_keys(held_keys(), count);
        Size size = size_;
        to -= size.entries;
        if (layout.dropped_bits > 0) {
            settle_keys(held_keys(), count, columns + first, layout);
            size = note_each_key(columns, first, count, layout, to, size);
        } else {
            constexpr int lanes = network::lanes;
            const int vectors = (count + lanes - 1) / lanes;
            find_repeats(vectors, layout);
            same_[0] &= ~1;
            for (int v = 0; v < vectors; ++v) {
                size = note_keys(v, same_[v], first, smaller(count - v * lanes, lanes), layout, to,
                                 size);
            }
        }
        return size.entries - std::exchange(size_, size).entries;
    }

    void clear() { size_ = {}; }

    // Writes the planned entries' sums.
    template <class Sum>
    __attribute__((noinline)) void add_up(const Sum* terms, Sum* sums) const {
        const Size size = size_;
        int64_t entry = 0;
        for (; entry + 4 <= size.entries; entry += 4) {
            // Loads and stores are what limits this loop, so both are joined.
            uint64_t pairs[2];
            std::memcpy(pairs, firsts_ + entry, sizeof pairs);
            const Sum four[] = {terms[uint32_t(pairs[0])], terms[pairs[0] >> 32],
                                terms[uint32_t(pairs[1])], terms[pairs[1] >> 32]};
            if constexpr (std::is_same_v<Sum, float>) {
                store_vector(sums + entry, Vector<float, 4>{four[0], four[1], four[2], four[3]});
            } else {
                for (int i = 0; i < 4; ++i) sums[entry + i] = four[i];
            }
        }
        for (; entry < size.entries; ++entry) sums[entry] = terms[firsts_[entry]];
        for_each_position(repeats_, size.repeats,
                          [&](uint64_t repeat, int64_t) __attribute__((always_inline)) {
                              sums[repeat >> 16] = add(sums[repeat >> 16], terms[repeat & 0xffff]);
                          });
    }

  private:
    struct Size {
        int entries = 0;
        int repeats = 0;
    };

    // There is room before them, since each key is compared with the one before.
    int32_t* held_keys() { return key_room_ + 16; }

    // In these `to` is the column of the plan's first entry.
    NPS_DEVICE Size note_each_key(const int32_t* columns, int first, int count, KeyLayout layout,
                                  int32_t* to, Size size) {
        int32_t previous = -1;
        for (int i = 0; i < count; ++i) {
            const int term = first + layout.position(held_keys()[i]);
            const bool is_new = columns[term] != previous;
            to[size.entries] = previous = columns[term];
            firsts_[size.entries] = term;
            repeats_[size.repeats] = uint32_t(size.entries - 1) << 16 | term;
            size = {size.entries + is_new, size.repeats + !is_new};
        }
        return size;
    }

    NPS_DEVICE void find_repeats(int vectors, KeyLayout layout) {
        for (int v = 0; v < vectors; ++v) {
            const int32_t* const keys = held_keys() + v * network::lanes;
            same_[v] =
                mask_of((load_vector(keys) ^ load_vector(keys - 1)) >> layout.position_bits == 0);
        }
    }

    // Takes the first `count` keys of one vector.
    NPS_DEVICE Size note_keys(int vector, unsigned same, int first, int count, KeyLayout layout,
                              int32_t* to, Size size) {
        const int32_t* const from = held_keys() + vector * network::lanes;
        const unsigned repeated = same & ((1u << count) - 1);
        auto keys = load_vector(from);
        int repeats = 0;
        if (repeated | always_merges_) {
            const auto lanes = load_vector(packing.lanes[repeated]);
            const auto entries = Vector<uint32_t>(lanes - lane_numbers() + (size.entries - 1));
            const auto terms = layout.position(pick_lanes(from, packing.lanes[repeated])) + first;
            keys = pick_lanes(from, packing.lanes[repeated ^ ((1 << network::lanes) - 1)]);
            store_vector(repeats_ + size.repeats, entries << 16 | Vector<uint32_t>(terms));
            repeats = count_of(repeated);
        }
        store_vector(to + size.entries,
                     Vector<uint32_t>(keys >> layout.position_bits) + uint32_t(layout.origin));
        store_vector(firsts_ + size.entries, layout.position(keys) + first);
        return {size.entries + count - repeats, size.repeats + repeats};
    }

    Size size_;
    unsigned always_merges_ = 0;
    alignas(64) int32_t key_room_[16 + most_sorted_terms] = {};
    uint8_t same_[most_sorted_terms / network::lanes];  // a bit for each key with the column before
    alignas(64) uint32_t firsts_[batch_terms + network::lanes];   // each entry's first term
    alignas(64) uint32_t repeats_[batch_terms + network::lanes];  // an entry above a later term
};

// The plan of one row, kept for later rows whose columns are the same but for a constant.
class RowStencil {
  public:
    NPS_DEVICE bool fits(const int32_t* columns, int count) const {
        return count == count_ && are_shifted(term_columns_, columns, count);
    }

    void learn(const int32_t* columns, int count, KeyLayout layout) {
        count_ = count;
        std::copy_n(columns, count, term_columns_);
        plan_.clear();
        plan_.add_row(columns, 0, count, layout, entry_columns_);
    }

    template <class Sum>
    NPS_DEVICE void apply(const int32_t* columns, const Sum* terms, RowBuffer& out) const {
        const uint32_t shift = columns[0] - term_columns_[0];
        const int entries = plan_.entries();
        int32_t* const to = out.columns + out.size;
        for (int i = 0; i < entries; i += network::lanes)
            store_vector(to + i, Vector<uint32_t>(load_vector(entry_columns_ + i)) + shift);
        plan_.add_up(terms, out.values<Sum>() + out.size);
        out.size += entries;
    }

  private:
    int count_ = 0;
    alignas(64) int32_t term_columns_[most_sorted_terms];
    alignas(64) int32_t entry_columns_[most_sorted_terms + network::lanes];
    MergePlan plan_;
};

NPS_ISA_END
