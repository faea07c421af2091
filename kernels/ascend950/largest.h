// Marks the k largest floats of each row, by a sort in UB. Blocks take the stretches of half a tile
// in turn. A row that is no longer than a stretch goes whole to the one in which it ends, and a
// longer one is cut into pieces that each keep k.
#pragma once

#include "kernels/ascend950/any_width.h"
#include "kernels/ascend950/marks.h"
#include "kernels/ascend950/tile_sorter.h"
#include "kernels/common/fused/order_keys.h"

namespace nps::largest {

// For float32 or float64, in a sorter whose keys are at least as wide.
template <class T>
class Chooser {
    using Word = std::conditional_t<sizeof(T) == 8, uint64_t, uint32_t>;

  public:
    // The key of a slot that takes no part, which no float has.
    static constexpr KeyOf<Word> kAbsent = OrderKeys<Word>::sign - 1;

    NPS_DEVICE Chooser(int64_t k, uint64_t threshold)
        : order_(sizeof(T) == 8 ? Encoding::wide : Encoding::single, threshold != kNoThreshold,
                 threshold),
          k_(k) {}

    NPS_DEVICE KeyOf<Word> key_of(T value) const {
        const KeyOf<Word> key = order_.of(bit_cast<Word>(value));
        return order_.is_above_threshold(key) ? key : kAbsent;
    }

    // Given such keys and their segments, leaves in `spare_keys` whether each slot is chosen. A
    // barrier must come before it, and it ends with one.
    template <class Key>
    NPS_DEVICE void mark(TileSorter<Key>& sorter, int32_t count) const {
        sorter.sort(count, true);
        for (int32_t slot = thread_rank(); slot < count; slot += block_size()) {
            const bool is_chosen =
                slot - sorter.segment_of(slot).begin < k_ && load(sorter.keys, slot) != kAbsent;
            store(sorter.spare_keys, load(sorter.origins, slot), Key{is_chosen});
        }
        asc_syncthreads();
    }

  private:
    OrderKeys<Word> order_;
    int64_t k_;
};

// `row_of` has each entry's row. Nothing is assumed of it, since indptr may have been broken.
struct Stretches {
    AnyIndices indptr;
    AnyIndices row_of;
    int64_t rows;
    int64_t entries;
    int32_t length;
    Out<int32_t> has_cut;

    // Where the tile begins whose stretch does at `entry`.
    NPS_DEVICE int64_t cut(int64_t entry) const {
        if (entry == 0 || entry >= entries) return smaller(entry, entries);
        const int64_t row = row_of.at(entry);
        if (!within(row, rows)) return entry;
        const Segment own = {indptr.at(row), indptr.at(row + 1)};
        if (!within(own, entries) || own.begin >= entry || own.end <= entry) return entry;
        if (own.end - own.begin <= length) return own.begin;
        asc_atomic_max(has_cut, 1);
        return entry;
    }
};

struct StartsRow {
    AnyIndices row_of;
    int64_t first;

    NPS_DEVICE bool holds(int32_t slot) const {
        return slot == 0 || row_of.at(first + slot) != row_of.at(first + slot - 1);
    }
};

template <class T>
inline constexpr size_t kBytesPerThread =
    sizeof(int64_t) + TileSorter<KeyOf<T>>::kBytesPerThread + Marks::kBytesPerThread;

template <class T>
NPS_THREADS void mark_tiles(In<uint8_t> indptr, In<uint8_t> row_of, bool is_wide, int64_t rows,
                            In<T> data, int64_t entries, int64_t k, uint64_t threshold,
                            bool skips_zeros, Out<uint8_t> kept, Out<int32_t> has_cut,
                            Shared<uint8_t> memory) {
    using Key = KeyOf<T>;
    const Stretches stretches = {{indptr, is_wide}, {row_of, is_wide},   rows,
                                 entries,           tile_capacity() / 2, has_cut};
    const Chooser<T> chooser(k, threshold);
    Arena arena = {memory};
    const Shared<int64_t> bounds = arena.take<int64_t>(1);
    TileSorter<Key> sorter(arena);
    const Marks starts(arena);
    for (int64_t tile = block_rank(); tile * stretches.length < entries; tile += block_count()) {
        if (const int32_t side = thread_rank(); side < 2) {
            store(bounds, side, stretches.cut((tile + side) * stretches.length));
        }
        asc_syncthreads();
        const int64_t first = load(bounds, 0);
        const auto count = static_cast<int32_t>(load(bounds, 1) - first);
        const int32_t pieces = starts.find(StartsRow{stretches.row_of, first}, count);
        const Shared<Key> begins = sorter.spare_keys;
        for (int32_t slot = thread_rank(); slot < count; slot += block_size()) {
            if (starts.holds(slot)) store(begins, starts.before(slot), Key{slot});
        }
        if (thread_rank() == 0) store(begins, pieces, Key{count});
        asc_syncthreads();
        for (int32_t slot = thread_rank(); slot < count; slot += block_size()) {
            const int32_t next = starts.before(slot + 1);
            sorter.set_segment(slot, {static_cast<int32_t>(load(begins, next - 1)),
                                      static_cast<int32_t>(load(begins, next))});
            const T value = load(data, first + slot);
            const bool is_skipped = skips_zeros && is_zero(value);
            store(sorter.keys, slot, is_skipped ? Key{Chooser<T>::kAbsent} : chooser.key_of(value));
        }
        asc_syncthreads();
        chooser.mark(sorter, count);
        for (int32_t slot = thread_rank(); slot < count; slot += block_size()) {
            store(kept, first + slot, static_cast<uint8_t>(load(sorter.spare_keys, slot)));
        }
    }
}

template <class T>
NPS_ENTRY void mark(uint32_t threads, In<uint8_t> indptr, In<uint8_t> row_of, bool is_wide,
                    int64_t rows, In<T> data, int64_t entries, int64_t k, uint64_t threshold,
                    bool skips_zeros, Out<uint8_t> kept, Out<int32_t> has_cut) {
    SharedMemory shared;
    asc_vf_call<mark_tiles<T>>(dim3(threads), indptr, row_of, is_wide, rows, data, entries, k,
                               threshold, skips_zeros, kept, has_cut,
                               shared.take<uint8_t>(kBytesPerThread<T> * threads));
}

}  // namespace nps::largest
