// Counting first would cost a CPU as much as the merge itself. So each tile writes where it would
// start if nothing before it met or cancelled, and the gaps are closed afterwards.

#include "src/primitives/structure/merge.h"

#include <algorithm>
#include <cstring>
#include <vector>

namespace nps {
namespace {

constexpr int64_t tiles_per_worker = 8;

struct Written {
    Segment rows;  // those that the tile closed
    Segment entries;
};

template <class Index, class T>
Written merge_tile(int64_t i, int64_t tiles, Combine operation, const MergeOperands& in,
                   Result& out) {
    const Pattern<Index> a{in.a_indptr.in<Index>(), in.a_indices.in<Index>(), in.a_data.size};
    const Pattern<Index> b{in.b_indptr.in<Index>(), in.b_indices.in<Index>(), in.b_data.size};
    const MergeTile tile = find_merge_tile(i, tiles, a, b, in.rows);
    const Segment room = {tile.from.a + tile.from.b, tile.to.a + tile.to.b};
    CombiningSink<Index, T> sink{
        operation, {room, out.indptr.out<Index>(), out.indices.out<Index>(), out.data.out<T>()}};
    raise_if(walk_union(tile, a, in.a_data.in<T>(), b, in.b_data.in<T>(), in.rows, sink));
    return {{tile.from.row, tile.to.row}, {room.begin, sink.out.room.begin}};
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

}  // namespace

CompressedArrays merge_values(Device& device, Combine operation, const MergeOperands& in) {
    record_kernel("merge");
    const int workers = workers_for(in.steps());
    const int64_t tiles = workers == 1 ? 1 : workers * tiles_per_worker;
    const int64_t most = in.a_data.size + in.b_data.size;
    Result loose(device, in.rows, most, in.a_indptr.dtype, in.a_data.dtype);
    std::memset(loose.indptr.data, 0, width_of(loose.indptr.dtype));
    std::vector<Written> written(tiles);
    parallel_chunks(tiles, workers, [&](int64_t i, int) {
        with_index_and_ring(loose.indptr.dtype, loose.data.dtype, [&](auto index, auto value) {
            written[i] =
                merge_tile<NPS_TYPE(index), NPS_TYPE(value)>(i, tiles, operation, in, loose);
        });
    });

    std::vector<int64_t> before(tiles + 1, 0);
    bool gapless = true;
    for (int64_t i = 0; i < tiles; ++i) {
        gapless &= written[i].entries.begin == before[i];
        before[i + 1] = before[i] + written[i].entries.end - written[i].entries.begin;
    }
    const int64_t total = before[tiles];
    // Like SciPy, keep the larger block when the result fills at least half of it.
    if (gapless && total <= most && 2 * total >= most) {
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

}  // namespace nps
