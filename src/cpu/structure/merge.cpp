// Counting first would cost a CPU as much as the merge itself. So each tile writes where it would
// start if nothing before it cancelled, and any gaps are closed afterwards.

#include "src/primitives/structure/merge.h"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <optional>
#include <vector>

namespace nps {
namespace {

constexpr int64_t tiles_per_worker = 8;

struct Written {
    Segment rows;  // those that the tile closed
    Segment entries;
};

// How far the patterns are taken to overlap, which decides how much room a tile gets.
enum class Overlap { none, full };

// Nothing if the tile outgrew its room.
template <class Index, class T>
std::optional<Written> merge_tile(int64_t i, int64_t tiles, Combine operation,
                                  const MergeOperands& in, Overlap overlap, Result& out) {
    const Pattern<Index> a{in.a_indptr.in<Index>(), in.a_indices.in<Index>(), in.a_data.size};
    const Pattern<Index> b{in.b_indptr.in<Index>(), in.b_indices.in<Index>(), in.b_data.size};
    const MergeTile tile = find_merge_tile(i, tiles, a, b, in.rows);
    const Segment room = overlap == Overlap::full
                             ? Segment{tile.from.a, tile.to.a}
                             : Segment{tile.from.a + tile.from.b, tile.to.a + tile.to.b};
    CombiningSink<Index, T> sink{
        operation, {room, out.indptr.out<Index>(), out.indices.out<Index>(), out.data.out<T>()}};
    raise_if(walk_union(tile, a, in.a_data.in<T>(), b, in.b_data.in<T>(), in.rows, sink));
    if (sink.out.room.begin > room.end) return std::nullopt;
    return Written{{tile.from.row, tile.to.row}, {room.begin, sink.out.room.begin}};
}

void copy_entries(const Array& from, Segment entries, Array& to, int64_t at) {
    const int64_t width = width_of(from.dtype);
    std::memcpy(to.out<char>() + at * width, from.in<char>() + entries.begin * width,
                (entries.end - entries.begin) * width);
}

void shift_offsets(Array& indptr, Segment rows, int64_t by) {
    with_index(indptr.dtype, [&](auto index) {
        using Index = NPS_TYPE(index);
        Index* const ends = indptr.out<Index>() + 1;
        for (int64_t row = rows.begin; row < rows.end; ++row) {
            ends[row] = add(ends[row], static_cast<Index>(by));
        }
    });
}

CompressedArrays close_gaps(Device& device, Result& loose, const std::vector<Written>& written,
                            int workers) {
    const int64_t tiles = written.size(), most = loose.data.size;
    std::vector<int64_t> before(tiles + 1, 0);
    bool gapless = true;
    for (int64_t i = 0; i < tiles; ++i) {
        gapless &= written[i].entries.begin == before[i];
        before[i + 1] = before[i] + written[i].entries.end - written[i].entries.begin;
    }
    const int64_t total = before[tiles];
    // Like SciPy, keep the larger block when the result fills at least half of it.
    if (gapless && 2 * total >= most) {
        return {loose.indptr, loose.indices.slice(0, total), loose.data.slice(0, total)};
    }
    Array indices = device.allocate(total, loose.indices.dtype);
    Array data = device.allocate(total, loose.data.dtype);
    parallel_chunks(tiles, workers, [&](int64_t i, int) {
        copy_entries(loose.indices, written[i].entries, indices, before[i]);
        copy_entries(loose.data, written[i].entries, data, before[i]);
        shift_offsets(loose.indptr, written[i].rows, before[i] - written[i].entries.begin);
    });
    return {loose.indptr, indices, data};
}

std::optional<CompressedArrays> try_merge(Device& device, Combine operation,
                                          const MergeOperands& in, Overlap overlap, int workers) {
    const int64_t tiles = workers == 1 ? 1 : workers * tiles_per_worker;
    const int64_t most = in.a_data.size + (overlap == Overlap::full ? 0 : in.b_data.size);
    Result loose(device, in.rows, most, in.a_indptr.dtype, in.a_data.dtype);
    std::memset(loose.indptr.data, 0, width_of(loose.indptr.dtype));
    std::vector<Written> written(tiles);
    std::atomic<bool> fits{true};
    parallel_chunks(tiles, workers, [&](int64_t i, int) {
        if (!fits) return;
        with_index_and_ring(loose.indptr.dtype, loose.data.dtype, [&](auto index, auto value) {
            const auto tile = merge_tile<NPS_TYPE(index), NPS_TYPE(value)>(i, tiles, operation, in,
                                                                           overlap, loose);
            if (tile) {
                written[i] = *tile;
            } else {
                fits = false;
            }
        });
    });
    if (!fits) return std::nullopt;
    return close_gaps(device, loose, written, workers);
}

// Judged by a sample: a wrong guess costs only the tiles that ran before it showed.
bool patterns_look_equal(const MergeOperands& in) {
    constexpr int64_t samples = 64;
    const int64_t entries = in.a_data.size, width = width_of(in.a_indices.dtype);
    if (entries != in.b_data.size) return false;
    for (int64_t p = 0; p < entries; p += entries / samples + 1) {
        if (std::memcmp(in.a_indices.in<char>() + p * width, in.b_indices.in<char>() + p * width,
                        width) != 0)
            return false;
    }
    return true;
}

}  // namespace

CompressedArrays merge_values(Device& device, Combine operation, const MergeOperands& in) {
    record_kernel("merge");
    const int workers = workers_for(in.steps());
    if (workers > 1 && patterns_look_equal(in)) {
        if (auto merged = try_merge(device, operation, in, Overlap::full, workers)) return *merged;
    }
    return try_merge(device, operation, in, Overlap::none, workers).value();
}

}  // namespace nps
