// The stable sort of segments. Each segment is cut into pieces of half a tile, and the entries into
// stretches of the same length. A block sorts on chip all the pieces that start in one stretch, so
// cores get equal shares of entries whatever the segments' lengths. Passes over global memory then
// merge the pieces of long segments, back and forth between the operand and a scratch copy.
#pragma once

#include "kernels/ascend950/tile_sorter.h"
#include "kernels/ascend950/warp.h"

namespace nps::sort {

inline constexpr int32_t kPiecePerThread = kTilePerThread / 2;

// The elements of `summary`, which like `long_segments` and `starts` is zero before mark_pieces.
inline constexpr int32_t kIsBroken = 0;
inline constexpr int32_t kLongest = 1;
inline constexpr int32_t kSummarySize = 2;

// Two pieces of long segments can start in a stretch: a later piece of one, then the first of
// another. `long_segments` has the bounds of both segments for each stretch.
inline constexpr int32_t kLongPerStretch = 2;

// For a whole warp.
NPS_DEVICE Segment long_segment(In<int64_t> long_segments, int64_t stretch, int32_t which) {
    const int64_t place = 2 * (stretch * kLongPerStretch + which);
    return {load_for_warp<int64_t>(long_segments, place),
            load_for_warp<int64_t>(long_segments, place + 1)};
}

// Whether a segment made of sorted runs of `width` must be in the scratch copy, so that its last
// merge ends in the operand.
NPS_DEVICE bool lies_in_scratch(Segment segment, int64_t width) {
    bool in_scratch = false;
    for (; width < segment.end - segment.begin; width *= 2) in_scratch = !in_scratch;
    return in_scratch;
}

NPS_DEVICE void set_bit(Out<uint32_t> bits, int64_t position) {
    asc_atomic_or(bits + (position >> 5), 1u << (position & 31));
}

// The lanes of a warp share the pieces of a long segment.
NPS_DEVICE void mark_long(Segment segment, int64_t piece, Out<int64_t> summary,
                          Out<int64_t> long_segments, Out<uint32_t> starts) {
    if (lane_rank() == 0) asc_atomic_max(summary + kLongest, segment.end - segment.begin);
    for (int64_t at = segment.begin + lane_rank() * piece; at < segment.end;
         at += kWarpSize * piece) {
        set_bit(starts, at);
        const int64_t place = 2 * (at / piece * kLongPerStretch + (at == segment.begin));
        store(long_segments, place, segment.begin);
        store(long_segments, place + 1, segment.end);
    }
}

template <class Index>
NPS_THREADS void mark_rows(In<Index> indptr, int64_t rows, int64_t base, int64_t entries,
                           int64_t piece, Out<int64_t> summary, Out<int64_t> long_segments,
                           Out<uint32_t> starts, Out<uint32_t> fault) {
    const int64_t stride = block_count() * block_size();
    for (int64_t row = block_rank() * block_size() + thread_rank(); row - lane_rank() < rows;
         row += stride) {
        const Segment stored = row < rows ? load_segment<Index>(indptr, row) : Segment{base, base};
        Segment segment = {subtract(stored.begin, base), subtract(stored.end, base)};
        if (!within(segment, entries)) {
            asc_atomic_max(summary + kIsBroken, int64_t{1});
            report(fault, Fault::bad_indptr);
            segment = {0, 0};
        }
        if (row == rows - 1) set_bit(starts, segment.end);
        if (segment.begin < segment.end) set_bit(starts, segment.begin);
        for (uint32_t left = asc_ballot(segment.end - segment.begin > piece); left != 0;
             left &= left - 1) {
            mark_long(from_lane(segment, first_lane(left)), piece, summary, long_segments, starts);
        }
    }
}

// Sets a bit of `starts` where each piece starts, and where the last one ends.
template <class Index>
NPS_ENTRY void mark_pieces(uint32_t threads, In<Index> indptr, int64_t rows, int64_t base,
                           int64_t entries, int64_t piece, Out<int64_t> summary,
                           Out<int64_t> long_segments, Out<uint32_t> starts, Out<uint32_t> fault) {
    asc_vf_call<mark_rows<Index>>(dim3(threads), indptr, rows, base, entries, piece, summary,
                                  long_segments, starts, fault);
}

// The bits of `starts` for two stretches, on chip.
class PieceStarts {
  public:
    static constexpr size_t kBytesPerThread = sizeof(uint32_t) + 2 * sizeof(int32_t);

    NPS_DEVICE explicit PieceStarts(Arena& arena)
        : bits_(arena.take<uint32_t>(1)),
          earlier_(arena.take<int32_t>(1)),
          later_(arena.take<int32_t>(1)) {}

    NPS_DEVICE void fetch(In<uint32_t> starts) const {
        const int32_t words = tile_capacity() / 32;
        const int32_t word = thread_rank();
        asc_syncthreads();
        if (word < words) store(bits_, word, load(starts, word));
        asc_syncthreads();
        if (word < words) {
            int32_t left = word - 1;
            while (left >= 0 && load(bits_, left) == 0) --left;
            store(earlier_, word, left < 0 ? -1 : highest(left, load(bits_, left)));
            int32_t right = word + 1;
            while (right < words && load(bits_, right) == 0) ++right;
            store(later_, word, right == words ? -1 : lowest(right, load(bits_, right)));
        }
        asc_syncthreads();
    }

    // The last start up to `position` and the first after it, or -1 where there is none.
    NPS_DEVICE Slots around(int32_t position) const {
        const int32_t word = position >> 5;
        const uint32_t bits = load(bits_, word);
        const uint32_t up_to = bits & (UINT32_MAX >> (31 - (position & 31)));
        return {up_to != 0 ? highest(word, up_to) : load(earlier_, word),
                bits != up_to ? lowest(word, bits ^ up_to) : load(later_, word)};
    }

    // What the pieces that start in the first stretch cover.
    NPS_DEVICE Slots covered() const {
        const Slots first = around(0);
        const Slots last = around(tile_capacity() / 2 - 1);
        if (last.begin < 0) return {0, 0};
        return {first.begin == 0 ? 0 : first.end, last.end < 0 ? last.begin : last.end};
    }

  private:
    NPS_DEVICE static int32_t highest(int32_t word, uint32_t bits) {
        return 32 * word + 31 - __clz(static_cast<int32_t>(bits));
    }

    NPS_DEVICE static int32_t lowest(int32_t word, uint32_t bits) {
        return 32 * word + __ffs(static_cast<int32_t>(bits)) - 1;
    }

    Shared<uint32_t> bits_;
    Shared<int32_t> earlier_;
    Shared<int32_t> later_;
};

template <class Index>
inline constexpr size_t kTileBytesPerThread =
    TileSorter<Index>::kBytesPerThread + PieceStarts::kBytesPerThread;

// A long segment if its sorted pieces go to the scratch copy, else an empty one.
NPS_DEVICE Segment diverted(In<int64_t> long_segments, int64_t stretch, int32_t which) {
    const Segment segment = long_segment(long_segments, stretch, which);
    return lies_in_scratch(segment, tile_capacity() / 2) ? segment : Segment{0, 0};
}

NPS_DEVICE bool holds(Segment segment, int64_t position) {
    return within(position - segment.begin, segment.end - segment.begin);
}

template <class Index, class Word>
NPS_THREADS void sort_stretches(In<int64_t> summary, In<int64_t> long_segments, In<uint32_t> starts,
                                int64_t stretches, Out<Index> keys, Out<Word> data,
                                Out<Index> scratch_keys, Out<Word> scratch_data,
                                Shared<uint8_t> memory, Shared<Word> words) {
    if (load(summary, kIsBroken) != 0) return;
    Arena arena = {memory};
    TileSorter<Index> sorter(arena);
    const PieceStarts pieces(arena);
    const int32_t piece = tile_capacity() / 2;
    for (int64_t stretch = block_rank(); stretch < stretches; stretch += block_count()) {
        pieces.fetch(starts + stretch * (piece / 32));
        const Slots covered = pieces.covered();
        const int32_t count = covered.end - covered.begin;
        const int64_t first = stretch * piece + covered.begin;
        for (int32_t slot = thread_rank(); slot < count; slot += block_size()) {
            const Slots own = pieces.around(covered.begin + slot);
            sorter.set_segment(slot, {own.begin - covered.begin, own.end - covered.begin});
            store(sorter.keys, slot, load(keys, first + slot));
        }
        asc_syncthreads();
        const bool moved = sorter.sort(count, true);

        const Segment continued = diverted(long_segments, stretch, 0);
        const Segment started = diverted(long_segments, stretch, 1);
        if (!moved && continued.end == 0 && started.end == 0) continue;
        for (int32_t slot = thread_rank(); slot < count; slot += block_size()) {
            store(words, slot, load(data, first + slot));
        }
        asc_syncthreads();
        for (int32_t slot = thread_rank(); slot < count; slot += block_size()) {
            const int64_t at = first + slot;
            const bool to_scratch = holds(continued, at) || holds(started, at);
            store(to_scratch ? scratch_keys : keys, at, load(sorter.keys, slot));
            store(to_scratch ? scratch_data : data, at, load(words, load(sorter.origins, slot)));
        }
    }
}

template <class Index, class Word>
NPS_ENTRY void sort_pieces(uint32_t threads, In<int64_t> summary, In<int64_t> long_segments,
                           In<uint32_t> starts, int64_t stretches, Out<Index> keys, Out<Word> data,
                           Out<Index> scratch_keys, Out<Word> scratch_data) {
    SharedMemory shared;
    const Shared<uint8_t> memory = shared.take<uint8_t>(kTileBytesPerThread<Index> * threads);
    asc_vf_call<sort_stretches<Index, Word>>(dim3(threads), summary, long_segments, starts,
                                             stretches, keys, data, scratch_keys, scratch_data,
                                             memory, shared.take<Word>(kTilePerThread * threads));
}

// Whether the first `merged` keys of a merge hold no more than `taken` of the left run's.
template <class Index>
struct LeftRunSuffices {
    In<Index> left;
    In<Index> right;
    int64_t merged;

    NPS_DEVICE bool holds(int64_t taken) const {
        return load(right, merged - 1 - taken) < load(left, taken);
    }
};

// One piece of the result of a merge, and the entries that make it up.
struct MergeTask {
    int64_t to;
    int64_t left;
    int64_t right;
    int32_t from_left;
    int32_t count;
};

// Loads the keys of the piece of `segment` that starts in `stretch`, once runs of `width` merge.
template <class Index>
NPS_DEVICE MergeTask fetch_merge(In<Index> keys, Segment segment, int64_t stretch, int64_t width,
                                 Shared<Index> tile, Shared<int64_t> splits) {
    const int64_t piece = tile_capacity() / 2;
    const int64_t to = stretch * piece + segment.begin % piece;
    const int64_t left = segment.begin + ((to - segment.begin) & -(2 * width));
    const int64_t right = smaller(left + width, segment.end);
    const int64_t right_size = smaller(width, segment.end - right);
    const int32_t count = static_cast<int32_t>(smaller(piece, segment.end - to));

    for (int32_t side = warp_rank(); side < 2; side += warp_count()) {
        const int64_t merged = to - left + side * count;
        const int64_t taken =
            warp_search(larger<int64_t>(0, merged - right_size), smaller(merged, right - left),
                        LeftRunSuffices<Index>{keys + left, keys + right, merged});
        if (lane_rank() == 0) store(splits, side, taken);
    }
    asc_syncthreads();
    const int64_t skipped = load(splits, 0);
    // The clamp matters only if another host thread has overwritten the sorted runs.
    const int64_t from_left =
        smaller<int64_t>(larger<int64_t>(load(splits, 1) - skipped, 0), count);
    const MergeTask task = {to, left + skipped, right + (to - left - skipped),
                            static_cast<int32_t>(from_left), count};
    for (int32_t slot = thread_rank(); slot < count; slot += block_size()) {
        const int64_t at = slot < from_left ? task.left + slot : task.right + slot - from_left;
        store(tile, slot, load(keys, at));
    }
    asc_syncthreads();
    return task;
}

template <class Index, class Word>
NPS_THREADS void merge_stretches(In<int64_t> summary, In<int64_t> long_segments, int64_t stretches,
                                 int64_t width, Out<Index> keys, Out<Word> data,
                                 Out<Index> scratch_keys, Out<Word> scratch_data,
                                 Shared<Index> tile, Shared<int64_t> splits) {
    if (load(summary, kLongest) <= width || load(summary, kIsBroken) != 0) return;
    for (int64_t stretch = block_rank(); stretch < stretches; stretch += block_count()) {
        for (int32_t which = 0; which < kLongPerStretch; ++which) {
            const Segment segment = long_segment(long_segments, stretch, which);
            if (segment.end - segment.begin <= width) continue;
            const bool back = lies_in_scratch(segment, width);
            const MergeTask task = fetch_merge<Index>(back ? scratch_keys : keys, segment, stretch,
                                                      width, tile, splits);
            for (int32_t slot = thread_rank(); slot < task.count; slot += block_size()) {
                const Index key = load(tile, slot);
                const int64_t from =
                    slot < task.from_left ? task.left + slot : task.right + slot - task.from_left;
                const int64_t to =
                    task.to + merged_slot<Index>(tile, {0, task.count}, task.from_left, slot, key);
                store(back ? keys : scratch_keys, to, key);
                store(back ? data : scratch_data, to, load(back ? scratch_data : data, from));
            }
        }
    }
}

// Merges neighbouring sorted runs of `width` entries, a power of two, in each longer segment.
template <class Index, class Word>
NPS_ENTRY void merge_pieces(uint32_t threads, In<int64_t> summary, In<int64_t> long_segments,
                            int64_t stretches, int64_t width, Out<Index> keys, Out<Word> data,
                            Out<Index> scratch_keys, Out<Word> scratch_data) {
    SharedMemory shared;
    const Shared<Index> tile = shared.take<Index>(kPiecePerThread * threads);
    asc_vf_call<merge_stretches<Index, Word>>(dim3(threads), summary, long_segments, stretches,
                                              width, keys, data, scratch_keys, scratch_data, tile,
                                              shared.take<int64_t>(2));
}

}  // namespace nps::sort
