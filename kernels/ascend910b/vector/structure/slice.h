// Keeps a range of the columns of some picked rows. It runs twice: first it only counts, and then
// it writes. An item is a core, with an equal share of the steps, whose number only the device
// knows.
#pragma once

#include "kernels/ascend910b/vector/pieces.h"
#include "kernels/ascend910b/vector/structure/packed.h"

namespace nps::vec {

struct SliceColumns {
    static constexpr const char* name = "slice_block";
    static constexpr int32_t kShortestSpan = 1024;

    // `total` is that of the picked rows. They are distinct, so only a broken indptr lets it exceed
    // `entries`. When counting, `out_indptr` is null.
    NPS_DEVICE static Fault body(int64_t core, int64_t cores, In<int32_t> picked,
                                 In<int32_t> starts, int64_t rows, In<int64_t> total,
                                 int64_t entries, int32_t index_width, In<uint8_t> indices,
                                 int32_t width, In<uint8_t> data, int32_t columns, int32_t first,
                                 int32_t last, Out<int64_t> tallies, Out<int32_t> out_indptr,
                                 Out<uint8_t> out_indices, Out<uint8_t> out_data) {
        const bool writes = out_indptr != nullptr;
        if (load(total, 0) > entries) return Fault::bad_indptr;
        const int64_t steps = load(total, 0) + 16 / smaller(width, 4) * (rows + 1);
        const Segment own = span_of(core, larger<int64_t>(steps / cores + 1, kShortestSpan), steps);
        const int32_t widest = larger(index_width, width);
        const int32_t tile = tile_for(larger(length_of(own), 1), widest);
        Pipe pipe;
        UnifiedBuffer ub(pipe);
        const Workspace space(ub, tile);
        StagedArrays arrays;
        arrays.add(ub, indices, index_width, 2 * space.room);
        arrays.add(ub, data, width, 2 * space.room);
        Sender sender(ub, space, widest);
        const Ints found = ub.take<int32_t>(space.room), kept = ub.take<int32_t>(space.room);
        PieceTiles tiles(ub, space, arrays, picked, starts, rows, own, tile);
        const Segment room =
            writes ? Segment{entries_before(tallies, core), entries_before(tallies, core + 1)}
                   : Segment{0, INT64_MAX};
        PackedPart part(out_indptr, tiles.rows().begin, room.begin);
        while (tiles.advance()) {
            const int32_t size = tiles.size();
            int32_t count = 0;
            if (size > 0) {
                const Ints origins = tiles.fetch();
                read_columns(space, found, arrays.tile(0), origins, size, index_width,
                             sender.tile());
                if (!space.are_between(found, 0, columns - 1, size)) return Fault::bad_index;
                space.mask.mark_between(found, first, last, space.spare(0), size);
                count = space.mask.compress(kept, space.places, size);
                if (count > room.end - part.end()) return Fault::changed;
                if (writes && count > 0) {
                    gather(space.spare(0), found, kept, count);
                    write_columns(sender.tile(), space.spare(0), first, count, index_width);
                    sender.send(out_indices + part.end() * index_width, count * index_width);
                    gather(found, origins, kept, count);
                    arrays.send(sender, 1, out_data, part.end(), found, count);
                }
            }
            part.close_tile(space, sender, tiles.starts().places(),
                            writes ? length_of(tiles.rows()) : 0, kept, count, size);
        }
        if (!writes) return part.finish(tallies, core);
        return part.end() == room.end ? Fault::none : Fault::changed;
    }

    NPS_DEVICE static void read_columns(const Workspace& space, const Ints& to, const Bytes& staged,
                                        const Ints& origins, int32_t count, int32_t index_width,
                                        const Bytes& scratch) {
        if (index_width == 4) return gather(to, view<int32_t>(staged), origins, count);
        space.move(scratch, staged, origins, count, index_width, 0);
        narrowed(view<int64_t>(scratch), to, count);
    }

    NPS_DEVICE static void write_columns(const Bytes& to, const Ints& columns, int32_t first,
                                         int32_t count, int32_t index_width) {
        if (index_width == 4) return plus_scalar(view<int32_t>(to), columns, -first, count);
        plus_scalar(columns, columns, -first, count);
        cast(view<int64_t>(to), columns, AscendC::RoundMode::CAST_NONE, count);
    }
};

}  // namespace nps::vec
