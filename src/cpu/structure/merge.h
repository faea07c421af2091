// The one-pass merge, for any function of two matrices' values.
#pragma once

#include <functional>

#include "kernels/common/structure/merge.h"
#include "src/primitives/structure/launch.h"

namespace nps {

struct MergedTile {
    Array indices;
    Array data;
    Segment rows = {};  // those that it closed, with offsets from its own first entry
    int64_t count = -1;
    int64_t destination = 0;
};

// Fills `out` with tile i of `tiles`, through a Sink of `operation` that writes values of type R.
template <class Index, class T, class R, class Sink, class Operation>
void walk_tile(int64_t i, int64_t tiles, Operation operation, const MergeOperands& in,
               Array& indptr, MergedTile& out) {
    const Pattern<Index> a{in.a_indptr.in<Index>(), in.a_indices.in<Index>(), in.a_data.size};
    const Pattern<Index> b{in.b_indptr.in<Index>(), in.b_indices.in<Index>(), in.b_data.size};
    const MergeTile tile = find_merge_tile(i, tiles, a, b, in.rows);
    Sink sink{
        operation,
        {{0, out.data.size}, indptr.out<Index>(), out.indices.out<Index>(), out.data.out<R>()}};
    raise_if(walk_union(tile, a, in.a_data.in<T>(), b, in.b_data.in<T>(), in.rows, sink));
    if (sink.out.room.begin > out.data.size) raise_if(Fault::changed);
    out.rows = {tile.from.row, tile.to.row};
    out.count = sink.out.room.begin;
}

using TileWalker = std::function<void(int64_t i, int64_t tiles, Array& indptr, MergedTile& out)>;

CompressedArrays merge_tiles(Device& device, const MergeOperands& in, DType dtype,
                             const TileWalker& walk);

}  // namespace nps
