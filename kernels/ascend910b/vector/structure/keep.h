// Keeps some of the entries. An item is a core's span of the steps, and a Chooser finds the places
// of those to keep in each tile.
#pragma once

#include "kernels/ascend910b/vector/any_dtype.h"
#include "kernels/ascend910b/vector/largest.h"
#include "kernels/ascend910b/vector/pieces.h"
#include "kernels/ascend910b/vector/structure/packed.h"

namespace nps::vec {

// A tile for a Chooser to choose from. The arrays are the indices, the values and its own.
struct EntryTile {
    const StepTiles& tiles;
    const StagedArrays& arrays;
    DType dtype;
    int32_t width;
    Ints spare;
};

// Chooses the entries that a mask marks or, with no mask, those that are not zero.
class MarkedEntries {
  public:
    static constexpr const char* name = "keep_entries";
    static constexpr int32_t kWholeRows = 0;

    __aicore__ MarkedEntries(UnifiedBuffer& ub, const Workspace& space, StagedArrays& arrays,
                             int32_t, In<uint8_t> mask)
        : space_(space), has_mask_(mask != nullptr) {
        if (has_mask_) arrays.add(ub, mask, 1, space.room);
    }

    NPS_DEVICE int32_t choose(const Ints& kept, const EntryTile& tile) const {
        const int32_t size = tile.tiles.size();
        if (has_mask_) {
            mark_non_zeros(space_, tile.arrays.tile(2), DType::boolean, 1, size);
        } else {
            mark_non_zeros(space_, tile.arrays.tile(1), tile.dtype, tile.width, size);
        }
        return space_.mask.compress(kept, space_.places, size);
    }

    NPS_DEVICE void finish(const StepTiles&) const {}

  private:
    const Workspace& space_;
    bool has_mask_;
};

// Chooses the k largest floats of each row, or of each piece of a long one. Sets `has_cut` if there
// are such pieces.
class LargestEntries {
  public:
    static constexpr const char* name = "topk";
    static constexpr int32_t kWholeRows = 1024;

    __aicore__ LargestEntries(UnifiedBuffer& ub, const Workspace& space, StagedArrays&,
                              int32_t width, int32_t k, uint64_t threshold, Out<int32_t> has_cut)
        : space_(space),
          interleaver_(ub, space),
          pieces_(ub.take<int32_t>(space.room)),
          planes_(ub.take<int32_t>(width == 8 ? 2 * space.room : 0)),
          k_(k),
          threshold_(threshold),
          has_cut_(has_cut) {}

    NPS_DEVICE int32_t choose(const Ints& kept, const EntryTile& tile) const {
        const int32_t size = tile.tiles.size(), words = tile.width / 4;
        const Ints stored = view<int32_t>(tile.arrays.tile(1));
        if (words == 2)
            split_planes(view<float>(planes_), space_.room, view<float>(stored), 2 * size);
        tile.tiles.find_pieces(pieces_, interleaver_);
        const planar::Planes values = {words == 2 ? planes_ : stored, space_.room, words};
        const LargestFinder finder = {space_.sorter, space_.mask,     space_.places, tile.spare,
                                      values,        {pieces_, 0, 2}, size,          threshold_};
        return finder.find(kept, k_);
    }

    NPS_DEVICE void finish(const StepTiles& tiles) const {
        if (tiles.has_cut()) store(has_cut_, 0, int32_t{1});
    }

  private:
    const Workspace& space_;
    Interleaver interleaver_;
    Ints pieces_;
    Ints planes_;
    int32_t k_;
    uint64_t threshold_;
    Out<int32_t> has_cut_;
};

template <class Chooser, class... Choice>
struct KeepEntries {
    static constexpr const char* name = Chooser::name;

    NPS_DEVICE static Fault body(int64_t item, int64_t span, int64_t steps, In<int32_t> is_broken,
                                 In<int32_t> indptr, int64_t rows, int32_t index_width,
                                 In<uint8_t> indices, DType dtype, int32_t width, In<uint8_t> data,
                                 Out<int32_t> out_indptr, Out<uint8_t> out_indices,
                                 Out<uint8_t> out_data, Out<int64_t> tallies, Choice... choice) {
        if (load(is_broken, 0) != 0) return PackedPart::give_up(tallies, item);
        const Segment own = span_of(item, span, steps);
        const int32_t widest = larger(index_width, width), tile = tile_for(length_of(own), widest);
        Pipe pipe;
        UnifiedBuffer ub(pipe);
        const Workspace space(ub, tile + Chooser::kWholeRows);
        StagedArrays arrays;
        arrays.add(ub, indices, index_width, space.room);
        arrays.add(ub, data, width, space.room);
        const Chooser chooser(ub, space, arrays, width, choice...);
        Sender sender(ub, space, widest);
        const Ints kept = ub.take<int32_t>(space.room);
        StepTiles tiles(ub, space, indptr, rows, own, tile, 1, Chooser::kWholeRows);
        PackedPart part(out_indptr, tiles.rows().begin, tiles.entries().begin);
        while (tiles.advance()) {
            const int32_t size = tiles.size();
            int32_t count = 0;
            if (size > 0) {
                order<Event::V_MTE2>();
                arrays.fetch(0, tiles.entries().begin, size);
                order<Event::MTE2_V>();
                count = chooser.choose(kept, {tiles, arrays, dtype, width, sender.ints()});
            }
            if (count > 0) {
                arrays.send(sender, 0, out_indices, part.end(), kept, count);
                arrays.send(sender, 1, out_data, part.end(), kept, count);
            }
            part.close_tile(space, sender, tiles.starts().places(), length_of(tiles.rows()), kept,
                            count, size);
        }
        chooser.finish(tiles);
        return part.finish(tallies, item);
    }
};

using KeepMarked = KeepEntries<MarkedEntries, In<uint8_t>>;
using KeepLargest = KeepEntries<LargestEntries, int32_t, uint64_t, Out<int32_t>>;

}  // namespace nps::vec
