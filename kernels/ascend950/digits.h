// One stable pass of a radix sort, which moves each key with up to two values. Each block takes one
// span of the keys. A first kernel counts its digits, and the scan of all those counts says where
// its keys go. The second orders a tile at a time in UB, so that it writes runs, not lone elements.
#pragma once

#include "kernels/ascend950/any_width.h"
#include "kernels/ascend950/tile_sorter.h"
#include "kernels/ascend950/warp.h"
#include "kernels/common/structure/tile.h"

namespace nps::digits {

inline constexpr int32_t kLeastBits = 2;  // so that the counters fill whole 64-bit words
inline constexpr int32_t kMostBits = 10;

struct Digit {
    int32_t shift;
    int32_t bits;

    NPS_DEVICE int32_t values() const { return 1 << bits; }
    NPS_DEVICE int32_t of(int64_t key) const { return (key >> shift) & (values() - 1); }
};

NPS_THREADS void count_span(In<uint8_t> keys, bool is_wide, int64_t size, int64_t limit,
                            int32_t shift, int32_t bits, Out<uint32_t> fault, Out<int32_t> counts,
                            Shared<int32_t> tally) {
    const CheckedKeys checked = {{keys, is_wide}, limit, fault};
    const Digit digit = {shift, bits};
    const Segment span = share(block_rank(), block_count(), size);
    for (int32_t d = thread_rank(); d < digit.values(); d += block_size()) store(tally, d, 0);
    asc_syncthreads();
    for (int64_t i = span.begin + thread_rank(); i < span.end; i += block_size()) {
        asc_atomic_add(tally + digit.of(checked.at(i)), 1);
    }
    asc_syncthreads();
    for (int32_t d = thread_rank(); d < digit.values(); d += block_size()) {
        store(counts, d * block_count() + block_rank(), load(tally, d));
    }
}

NPS_ENTRY void count(uint32_t threads, In<uint8_t> keys, bool is_wide, int64_t size, int64_t limit,
                     int32_t shift, int32_t bits, Out<uint32_t> fault, Out<int32_t> counts) {
    SharedMemory shared;
    asc_vf_call<count_span>(dim3(threads), keys, is_wide, size, limit, shift, bits, fault, counts,
                            shared.take<int32_t>(1 << bits));
}

inline constexpr size_t kBytesPerThread =
    kTilePerThread * (sizeof(int64_t) + 2 * sizeof(uint16_t)) + sizeof(uint64_t);
inline constexpr size_t kBytesPerDigit = 2 * sizeof(int64_t) + sizeof(uint16_t);
inline constexpr size_t kBytesPerWarpAndDigit = sizeof(uint16_t);

// Each warp ranks one run of a tile's slots, with a counter of its own for each digit.
class TileOrder {
  public:
    NPS_DEVICE TileOrder(Arena& arena, Digit digit, In<int64_t> offsets)
        : digit_(digit),
          keys_(arena.take<int64_t>(kTilePerThread)),
          ranks_(arena.take<uint16_t>(kTilePerThread)),
          origins_(arena.take<uint16_t>(kTilePerThread)),
          scratch_(arena.take<uint64_t>(1)),
          cursors_(arena.take_exactly<int64_t>(digit.values())),
          shifts_(arena.take_exactly<int64_t>(digit.values())),
          starts_(arena.take_exactly<uint16_t>(digit.values())),
          counters_(arena.take_exactly<uint16_t>(digit.values() * warp_count())) {
        for (int32_t d = thread_rank(); d < digit.values(); d += block_size()) {
            store(cursors_, d, load(offsets, d * block_count() + block_rank()));
        }
    }

    // Takes in the next `count` keys, from `first` on. It ends with a barrier.
    NPS_DEVICE void arrange(const CheckedKeys& keys, int64_t first, int32_t count) const {
        const Shared<uint64_t> words = reinterpret_cast<Shared<uint64_t>>(counters_);
        for (int32_t k = thread_rank(); 4 * k < digit_.values() * warp_count(); k += block_size()) {
            store(words, k, uint64_t{0});
        }
        asc_syncthreads();
        const int32_t run = (count + block_size() - 1) / block_size() * kWarpSize;
        const int32_t begin = warp_rank() * run + lane_rank();
        for (int32_t slot = begin; slot < begin + run; slot += kWarpSize) {
            rank(slot, slot < count, slot < count ? keys.at(first + slot) : 0);
            asc_syncthreads();
        }
        find_starts();
        for (int32_t slot = begin; slot < smaller(begin + run, count); slot += kWarpSize) {
            const int32_t d = digit_.of(load(keys_, slot));
            const int32_t place = load(starts_, d) + load(own_counters(), d) + load(ranks_, slot);
            store(origins_, place, static_cast<uint16_t>(slot));
        }
        asc_syncthreads();
    }

    // The slot of the key that takes `place` in the order, and where it goes in the result.
    NPS_DEVICE int32_t origin(int32_t place) const { return load(origins_, place); }
    NPS_DEVICE int64_t key(int32_t slot) const { return load(keys_, slot); }
    NPS_DEVICE int64_t destination(int32_t place, int64_t key) const {
        return load(shifts_, digit_.of(key)) + place;
    }

  private:
    NPS_DEVICE Shared<uint16_t> own_counters() const {
        return counters_ + warp_rank() * digit_.values();
    }

    NPS_DEVICE void rank(int32_t slot, bool has_key, int64_t key) const {
        const int32_t d = digit_.of(key);
        const uint32_t alike = lanes_alike(has_key, d, digit_.bits);
        const int32_t leader = has_key ? first_lane(alike) : lane_rank();
        int32_t earlier = 0;
        if (has_key && leader == lane_rank()) {
            earlier = load(own_counters(), d);
            store(own_counters(), d, static_cast<uint16_t>(earlier + __popc(alike)));
        }
        earlier = asc_shfl(earlier, leader);
        if (!has_key) return;
        store(keys_, slot, key);
        store(ranks_, slot, static_cast<uint16_t>(earlier + __popc(alike & earlier_lanes())));
    }

    // Turns each counter into the sum of the earlier warps', and moves the cursors past the tile.
    NPS_DEVICE void find_starts() const {
        const int32_t per_thread = (digit_.values() + block_size() - 1) / block_size();
        const int32_t begin = thread_rank() * per_thread;
        const int32_t end = smaller(begin + per_thread, digit_.values());
        int32_t own = 0;
        for (int32_t d = begin; d < end; ++d) {
            int32_t total = 0;
            for (int32_t k = d; k < digit_.values() * warp_count(); k += digit_.values()) {
                const int32_t counted = load(counters_, k);
                store(counters_, k, static_cast<uint16_t>(total));
                total += counted;
            }
            store(starts_, d, static_cast<uint16_t>(total));
            own += total;
        }
        int32_t start = static_cast<int32_t>(block_prefix(own, scratch_).before);
        for (int32_t d = begin; d < end; ++d) {
            const int32_t total = load(starts_, d);
            const int64_t cursor = load(cursors_, d);
            store(starts_, d, static_cast<uint16_t>(start));
            store(shifts_, d, cursor - start);
            store(cursors_, d, cursor + total);
            start += total;
        }
        asc_syncthreads();
    }

    Digit digit_;
    Shared<int64_t> keys_;
    Shared<uint16_t> ranks_;  // among the warp's keys with the same digit
    Shared<uint16_t> origins_;
    Shared<uint64_t> scratch_;
    Shared<int64_t> cursors_;  // where in the result the block's next key with each digit goes
    Shared<int64_t> shifts_;   // from a place in the tile to one in the result
    Shared<uint16_t> starts_;
    Shared<uint16_t> counters_;
};

NPS_THREADS void move_span(In<uint8_t> keys, bool is_wide, int64_t size, int64_t limit,
                           int32_t shift, int32_t bits, Out<uint32_t> fault, In<int64_t> offsets,
                           Out<uint8_t> out_keys, bool out_is_wide, In<uint8_t> labels,
                           Out<uint8_t> out_labels, int32_t label_width, In<uint8_t> values,
                           Out<uint8_t> out_values, int32_t value_width, Shared<uint8_t> memory) {
    Arena arena = {memory};
    const TileOrder order(arena, {shift, bits}, offsets);
    const Segment span = share(block_rank(), block_count(), size);
    for (int64_t first = span.begin; first < span.end; first += tile_capacity()) {
        const int32_t count =
            static_cast<int32_t>(smaller<int64_t>(tile_capacity(), span.end - first));
        order.arrange({{keys, is_wide}, limit, fault}, first, count);
        for (int32_t place = thread_rank(); place < count; place += block_size()) {
            const int32_t slot = order.origin(place);
            const int64_t key = order.key(slot), to = order.destination(place, key);
            if (!within(to, size)) {
                report(fault, Fault::changed);
                continue;
            }
            store_index(out_keys, out_is_wide, to, key);
            Mover{labels, out_labels, label_width}.move(first + slot, to);
            Mover{values, out_values, value_width}.move(first + slot, to);
        }
    }
}

NPS_ENTRY void move(uint32_t threads, size_t ub_bytes, In<uint8_t> keys, bool is_wide, int64_t size,
                    int64_t limit, int32_t shift, int32_t bits, Out<uint32_t> fault,
                    In<int64_t> offsets, Out<uint8_t> out_keys, bool out_is_wide,
                    In<uint8_t> labels, Out<uint8_t> out_labels, int32_t label_width,
                    In<uint8_t> values, Out<uint8_t> out_values, int32_t value_width) {
    SharedMemory shared;
    asc_vf_call<move_span>(dim3(threads), keys, is_wide, size, limit, shift, bits, fault, offsets,
                           out_keys, out_is_wide, labels, out_labels, label_width, values,
                           out_values, value_width, shared.take<uint8_t>(ub_bytes));
}

}  // namespace nps::digits
