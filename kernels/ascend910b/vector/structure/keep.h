// Keeps the entries that a mask marks or, with no mask, those that are not zero. An item is a
// core's span of the steps.
#pragma once

#include "kernels/ascend910b/vector/any_dtype.h"
#include "kernels/ascend910b/vector/pieces.h"
#include "kernels/ascend910b/vector/structure/packed.h"

namespace nps::vec {

struct KeepEntries {
    static constexpr const char* name = "keep_entries";

    NPS_DEVICE static Fault body(int64_t item, int64_t span, int64_t steps, In<int32_t> is_broken,
                                 In<int32_t> indptr, int64_t rows, int32_t index_width,
                                 In<uint8_t> indices, DType dtype, int32_t width, In<uint8_t> data,
                                 Out<int32_t> out_indptr, Out<uint8_t> out_indices,
                                 Out<uint8_t> out_data, Out<int64_t> tallies, In<uint8_t> mask) {
        if (load(is_broken, 0) != 0) return PackedPart::give_up(tallies, item);
        const Segment own = span_of(item, span, steps);
        const int32_t widest = larger(index_width, width), tile = tile_for(length_of(own), widest);
        Pipe pipe;
        UnifiedBuffer ub(pipe);
        const Workspace space(ub, tile);
        StagedArrays arrays;
        arrays.add(ub, indices, index_width, space.room);
        arrays.add(ub, data, width, space.room);
        if (mask != nullptr) arrays.add(ub, mask, 1, space.room);
        Sender sender(ub, space, widest);
        const Ints kept = ub.take<int32_t>(space.room);
        StepTiles tiles(ub, space, indptr, rows, own, tile);
        PackedPart part(out_indptr, tiles.rows().begin, tiles.entries().begin);
        while (tiles.advance()) {
            const int32_t size = tiles.size();
            int32_t count = 0;
            if (size > 0) {
                order<Event::V_MTE2>();
                arrays.fetch(0, tiles.entries().begin, size);
                order<Event::MTE2_V>();
                if (mask != nullptr) {
                    mark_non_zeros(space, arrays.tile(2), DType::boolean, 1, size);
                } else {
                    mark_non_zeros(space, arrays.tile(1), dtype, width, size);
                }
                count = space.mask.compress(kept, space.places, size);
            }
            if (count > 0) {
                arrays.send(sender, 0, out_indices, part.end(), kept, count);
                arrays.send(sender, 1, out_data, part.end(), kept, count);
            }
            part.close_tile(space, sender, tiles.starts().places(), length_of(tiles.rows()), kept,
                            count, size);
        }
        return part.finish(tallies, item);
    }
};

}  // namespace nps::vec
