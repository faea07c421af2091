// A stable sort, by a whole block, of keys that lie in UB. In every pass each key finds its own
// place, by counting or by binary search, so threads need no arrays of registers and rarely
// diverge.
#pragma once

#include "kernels/ascend950/block.h"

namespace nps {

inline constexpr int32_t kTilePerThread = 8;

NPS_DEVICE int32_t tile_capacity() { return kTilePerThread * block_size(); }

// A range of a tile's slots.
struct Slots {
    int32_t begin;
    int32_t end;
};

// Where the key in `slot` goes when the sorted runs on both sides of `middle` are merged.
template <class Key>
NPS_DEVICE int32_t merged_slot(Shared<Key> keys, Slots pair, int32_t middle, int32_t slot,
                               Key key) {
    const bool is_left = slot < middle;
    const int32_t begin = is_left ? middle : pair.begin;
    const int32_t end = is_left ? pair.end : middle;
    return slot + first_above<Key>(keys, begin, end, key, is_left) - middle;
}

template <class Key>
class TileSorter {
  public:
    static constexpr size_t kBytesPerThread =
        kTilePerThread * (2 * sizeof(Key) + 2 * sizeof(uint16_t) + sizeof(uint32_t)) +
        sizeof(int32_t);

    Shared<Key> keys;
    Shared<Key> spare_keys;
    Shared<uint16_t> origins;   // after a sort, the slot from which each key came
    Shared<uint32_t> segments;  // free for other uses while the tile is one segment

    NPS_DEVICE explicit TileSorter(Arena& arena)
        : keys(arena.take<Key>(kTilePerThread)),
          spare_keys(arena.take<Key>(kTilePerThread)),
          origins(arena.take<uint16_t>(kTilePerThread)),
          segments(arena.take<uint32_t>(kTilePerThread)),
          spare_origins_(arena.take<uint16_t>(kTilePerThread)),
          warp_longest_(arena.take<int32_t>(1)) {}

    NPS_DEVICE void set_segment(int32_t slot, Slots segment) const {
        store(segments, slot, static_cast<uint32_t>(segment.begin << 16 | segment.end));
    }

    // The segment that held `slot` in the last sort.
    NPS_DEVICE Slots segment_of(int32_t slot) const {
        if (!segmented_) return {0, count_};
        const int32_t packed = static_cast<int32_t>(load(segments, slot));
        return {packed >> 16, packed & 0xFFFF};
    }

    // Whether `slot`, after a sort, is the first of its segment with its key.
    NPS_DEVICE bool starts_run(int32_t slot) const {
        return slot == segment_of(slot).begin || load(keys, slot - 1) != load(keys, slot);
    }

    NPS_DEVICE void swap_keys() {
        const Shared<Key> old_keys = keys;
        keys = spare_keys;
        spare_keys = old_keys;
    }

    // Sorts the first `count` keys, within their segments if `segmented`, and returns whether any
    // moved. A barrier must come before it, and it ends with one.
    NPS_DEVICE bool sort(int32_t count, bool segmented) {
        count_ = count;
        segmented_ = segmented;
        const int32_t longest = longest_unsorted();
        if (longest == 0) {
            for (int32_t slot = thread_rank(); slot < count; slot += block_size()) {
                store(origins, slot, static_cast<uint16_t>(slot));
            }
            asc_syncthreads();
            return false;
        }
        rank_groups();
        for (int32_t width = kGroup; width < longest; width *= 2) merge_runs(width);
        return true;
    }

  private:
    // Up to here, comparing a key with all its neighbours costs less than merging.
    static constexpr int32_t kGroup = 16;

    NPS_DEVICE int32_t longest_unsorted() const {
        int32_t longest = 0;
        for (int32_t slot = thread_rank(); slot < count_; slot += block_size()) {
            const Slots segment = segment_of(slot);
            if (slot > segment.begin && load(keys, slot) < load(keys, slot - 1)) {
                longest = larger(longest, segment.end - segment.begin);
            }
        }
        longest = asc_reduce_max(longest);
        if (lane_rank() == 0) store(warp_longest_, warp_rank(), longest);
        asc_syncthreads();
        for (int32_t warp = 0; warp < warp_count(); ++warp) {
            longest = larger(longest, load(warp_longest_, warp));
        }
        return longest;
    }

    // The piece of its segment, cut every `size` slots (a power of two), that holds `slot`.
    NPS_DEVICE Slots piece_of(int32_t slot, int32_t size) const {
        const Slots segment = segment_of(slot);
        const int32_t begin = segment.begin + ((slot - segment.begin) & -size);
        return {begin, smaller(begin + size, segment.end)};
    }

    NPS_DEVICE void rank_groups() {
        for (int32_t slot = thread_rank(); slot < count_; slot += block_size()) {
            const Slots group = piece_of(slot, kGroup);
            const Key key = load(keys, slot);
            int32_t to = group.begin;
            for (int32_t other = group.begin; other < group.end; ++other) {
                const Key rival = load(keys, other);
                to += (rival < key) | ((rival == key) & (other < slot));
            }
            store(spare_keys, to, key);
            store(origins, to, static_cast<uint16_t>(slot));
        }
        swap_keys();
        asc_syncthreads();
    }

    NPS_DEVICE void merge_runs(int32_t width) {
        for (int32_t slot = thread_rank(); slot < count_; slot += block_size()) {
            const Slots pair = piece_of(slot, 2 * width);
            const Key key = load(keys, slot);
            const int32_t middle = smaller(pair.begin + width, pair.end);
            const int32_t to = merged_slot<Key>(keys, pair, middle, slot, key);
            store(spare_keys, to, key);
            store(spare_origins_, to, load(origins, slot));
        }
        swap_keys();
        const Shared<uint16_t> old_origins = origins;
        origins = spare_origins_;
        spare_origins_ = old_origins;
        asc_syncthreads();
    }

    Shared<uint16_t> spare_origins_;
    Shared<int32_t> warp_longest_;
    int32_t count_ = 0;
    bool segmented_ = false;
};

}  // namespace nps
