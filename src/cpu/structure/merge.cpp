// Counting first would cost a CPU as much as the merge itself. So each tile merges into a buffer
// that stays in cache, and is copied to its place as soon as the tiles before it know their sizes.

#include "src/cpu/structure/merge.h"

#include <cstring>
#include <mutex>
#include <vector>

#include "src/cpu/memory.h"

namespace nps {
namespace {

constexpr int64_t steps_per_buffer = 1 << 15;

template <Combine Operation>
using Fixed = std::integral_constant<Combine, Operation>;

// Only float32 and float64 get a loop of their own for each operation.
void merge_tile(int64_t i, int64_t tiles, Combine operation, const MergeOperands& in, Array& indptr,
                MergedTile& out) {
    with_index_and_ring(indptr.dtype, out.data.dtype, [&](auto index, auto value) {
        using T = NPS_TYPE(value);
        const auto run = [&](auto how) {
            using Index = NPS_TYPE(index);
            using Sink = CombiningSink<Index, T, decltype(how)>;
            walk_tile<Index, T, T, Sink>(i, tiles, how, in, indptr, out);
        };
        if constexpr (std::is_same_v<T, float> || std::is_same_v<T, double>) {
            if (operation == Combine::add) return run(Fixed<Combine::add>());
            if (operation == Combine::subtract) return run(Fixed<Combine::subtract>());
            run(Fixed<Combine::multiply>());
        } else {
            run(operation);
        }
    });
}

void place(const MergedTile& tile, Result& out) {
    if (tile.destination + tile.count > out.data.size) raise_if(Fault::changed);
    write_out(out.indices, tile.destination, tile.indices.data, tile.count);
    write_out(out.data, tile.destination, tile.data.data, tile.count);
    with_index(out.indptr.dtype, [&](auto index) {
        using Index = NPS_TYPE(index);
        Index* const ends = out.indptr.out<Index>() + 1;
        const Index shift = static_cast<Index>(tile.destination);
        for (int64_t row = tile.rows.begin; row < tile.rows.end; ++row) {
            ends[row] = add(ends[row], shift);
        }
    });
}

// Nobody waits: a tile that finishes early is placed by the thread that finishes the one before it.
int64_t merge_in_parallel(Device& device, const TileWalker& walk, const MergeOperands& in,
                          int workers, Result& out) {
    const int64_t count = in.steps() / steps_per_buffer + 1;
    std::vector<MergedTile> tiles(count);
    std::mutex mutex;
    int64_t sized = 0, total = 0;
    parallel_chunks_in_order(count, workers, [&](int64_t i, int) {
        // A cut moves by one step to keep a pair of entries together.
        MergedTile tile{device.allocate(steps_per_buffer + 1, out.indices.dtype),
                        device.allocate(steps_per_buffer + 1, out.data.dtype)};
        walk(i, count, out.indptr, tile);
        std::unique_lock lock(mutex);
        tiles[i] = std::move(tile);
        const int64_t first = sized;
        for (; sized < count && tiles[sized].count >= 0; ++sized) {
            tiles[sized].destination = total;
            total += tiles[sized].count;
        }
        const int64_t last = sized;
        lock.unlock();
        for (int64_t k = first; k < last; ++k) place(MergedTile(std::move(tiles[k])), out);
    });
    return total;
}

// Like SciPy, keep the larger block when the result fills at least half of it.
Array trimmed(Device& device, const Array& array, int64_t size) {
    if (2 * size >= array.size) return array.slice(0, size);
    Array copy = device.allocate(size, array.dtype);
    parallel_ranges({size}, [&](int64_t begin, int64_t end) {
        write_out(copy, begin, array.slice(begin, end).data, end - begin);
    });
    return copy;
}

}  // namespace

CompressedArrays merge_tiles(Device& device, const MergeOperands& in, DType dtype,
                             const TileWalker& walk) {
    Result out(device, in.rows, in.a_data.size + in.b_data.size, in.a_indptr.dtype, dtype);
    std::memset(out.indptr.data, 0, width_of(out.indptr.dtype));
    int64_t total;
    if (const int workers = workers_for(in.steps()); workers > 1) {
        total = merge_in_parallel(device, walk, in, workers, out);
    } else {
        MergedTile whole{out.indices, out.data};
        walk(0, 1, out.indptr, whole);
        total = whole.count;
    }
    return {out.indptr, trimmed(device, out.indices, total), trimmed(device, out.data, total)};
}

CompressedArrays target::merge(Device& device, Combine operation, const MergeOperands& in) {
    record_kernel("merge");
    const auto walk = [&](int64_t i, int64_t tiles, Array& indptr, MergedTile& out) {
        merge_tile(i, tiles, operation, in, indptr, out);
    };
    return merge_tiles(device, in, in.a_data.dtype, walk);
}

}  // namespace nps
