#include "kernels/ascend950/sort.h"

#include "src/ascend950/grid.h"
#include "src/primitives/structure/launch.h"

namespace nps {
namespace {

// Where the segments' pieces lie; see kernels/ascend950/sort.h.
struct Pieces {
    BlockGrid grid;
    int64_t size;
    int64_t stretches;
    Array summary;
    Array long_segments;
    Array starts;
};

Pieces cut_pieces(Device& device, const Array& indptr, int64_t base, int64_t entries) {
    const BlockGrid grid(device, entries, sort::kPiecePerThread);
    const int64_t size = sort::kPiecePerThread * grid.threads;
    const int64_t stretches = divide_up(entries, size);

    // The last stretch's block also reads the bits of the stretch after it.
    const int64_t bits_begin = sort::kSummarySize + 2 * sort::kLongPerStretch * stretches;
    Array all = device.allocate(bits_begin + (stretches + 1) * size / 64, DType::int64);
    device.zero(all);
    Pieces pieces{grid,
                  size,
                  stretches,
                  all.slice(0, sort::kSummarySize),
                  all.slice(sort::kSummarySize, bits_begin),
                  all.slice(bits_begin, all.size)};

    const int64_t rows = indptr.size - 1;
    const BlockGrid by_row = BlockGrid::spread(device, rows, 1);
    with_index(indptr.dtype, [&](auto index) {
        using Index = NPS_TYPE(index);
        NPS_LAUNCH(device, "sort_mark", (sort::mark_pieces<Index>), by_row.blocks, 0,
                   by_row.threads, indptr.in<Index>(), rows, base, entries, size,
                   pieces.summary.out<int64_t>(), pieces.long_segments.out<int64_t>(),
                   pieces.starts.out<uint32_t>(), device.fault_word());
    });
    return pieces;
}

template <class Index, class Word>
void sort_and_merge(Device& device, const Pieces& pieces, Array& keys, Array& data) {
    const int64_t scratch_size = keys.size > pieces.size ? keys.size : 0;
    Array scratch_keys = device.allocate(scratch_size, keys.dtype);
    Array scratch_data = device.allocate(scratch_size, data.dtype);
    const BlockGrid grid = pieces.grid;

    const size_t tile_bytes = sort::kTileBytesPerThread<Index> * grid.threads +
                              shared_bytes<Word>(kTilePerThread * grid.threads);
    NPS_LAUNCH(device, "sort_tiles", (sort::sort_pieces<Index, Word>), grid.blocks, tile_bytes,
               grid.threads, pieces.summary.in<int64_t>(), pieces.long_segments.in<int64_t>(),
               pieces.starts.in<uint32_t>(), pieces.stretches, keys.out<Index>(), data.out<Word>(),
               scratch_keys.out<Index>(), scratch_data.out<Word>());

    // Only the device knows the longest segment; a pass that it does not need returns at once.
    const size_t merge_bytes = shared_bytes<Index>(pieces.size) + shared_bytes<int64_t>(2);
    for (int64_t width = pieces.size; width < keys.size; width *= 2) {
        NPS_LAUNCH(device, "sort_merge", (sort::merge_pieces<Index, Word>), grid.blocks,
                   merge_bytes, grid.threads, pieces.summary.in<int64_t>(),
                   pieces.long_segments.in<int64_t>(), pieces.stretches, width, keys.out<Index>(),
                   data.out<Word>(), scratch_keys.out<Index>(), scratch_data.out<Word>());
    }
}

}  // namespace

void target::sort_segments(Device& device, const Array& indptr, Array& keys, Array& data,
                           int64_t base) {
    const Pieces pieces = cut_pieces(device, indptr, base, keys.size);
    if (keys.size < 2) return;
    with_index(keys.dtype, [&](auto index) {
        with_word(data.dtype, [&](auto word) {
            sort_and_merge<NPS_TYPE(index), NPS_TYPE(word)>(device, pieces, keys, data);
        });
    });
}

}  // namespace nps
