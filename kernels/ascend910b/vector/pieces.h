// Brings to UB a tile of rows that lie anywhere in global memory, with one copy for each row and
// array. Copies start on blocks there, so each entry is then told where it landed.
#pragma once

#include "kernels/ascend910b/vector/row_tiles.h"

namespace nps::vec {

// Up to three arrays with an element for each entry, and the tiles that they come to.
class StagedArrays {
  public:
    NPS_DEVICE void add(UnifiedBuffer& ub, In<uint8_t> array, int32_t width, int32_t room) {
        arrays_[count_] = array;
        widths_[count_] = width;
        tiles_[count_++] = ub.take<uint8_t>(room * width);
        room_ = room;
        narrowest_ = smaller(narrowest_, width);
    }

    // Says that all have words, `pitch` apart in one allocation. One copy then serves them all.
    NPS_DEVICE void stack(UnifiedBuffer& ub, In<uint8_t> first, int32_t count, int64_t pitch,
                          int32_t room) {
        const Bytes all = ub.take<uint8_t>(4 * count * room);
        for (count_ = 0; count_ < count; ++count_) {
            widths_[count_] = 4;
            tiles_[count_] = all[4 * count_ * room];
        }
        arrays_[0] = first;
        room_ = room;
        pitch_ = pitch;
    }

    NPS_DEVICE void fetch(int32_t at, int64_t source, int32_t length) const {
        if (pitch_ > 0) {
            const AscendC::DataCopyExtParams planes(
                static_cast<uint16_t>(count_), static_cast<uint32_t>(4 * length),
                static_cast<uint32_t>(4 * (pitch_ - length)),
                static_cast<uint32_t>((room_ - length) / kBlock), 0);
            return AscendC::DataCopyPad(tiles_[0][4 * at], global<uint8_t>(arrays_[0] + 4 * source),
                                        planes, AscendC::DataCopyPadExtParams<uint8_t>());
        }
        for (int32_t k = 0; k < count_; ++k) {
            copy_range_in(tiles_[k][at * widths_[k]], arrays_[k], {source, source + length},
                          widths_[k]);
        }
    }

    NPS_DEVICE Bytes tile(int32_t k) const { return tiles_[k]; }

    // Writes array k's elements at `origins`, from element `at` of `to` on.
    NPS_DEVICE void send(Sender& sender, int32_t k, Out<uint8_t> to, int64_t at,
                         const Ints& origins, int32_t count) const {
        sender.send_moved(to, at, tiles_[k], origins, count, widths_[k], room_);
    }

    // The elements that fill whole blocks in every array.
    NPS_DEVICE int32_t unit() const { return 32 / narrowest_; }

  private:
    In<uint8_t> arrays_[3];
    Bytes tiles_[3];
    int32_t widths_[3];
    int32_t count_ = 0;
    int32_t room_ = 0;
    int32_t narrowest_ = 4;
    int64_t pitch_ = 0;
};

// The rows laid end to end have the indptr `offsets`, and row k comes from entry sources[k] on. A
// row counts as half a unit of steps, so that the arrays need twice the workspace's room.
class PieceTiles : public StepTiles {
  public:
    __aicore__ PieceTiles(UnifiedBuffer& ub, const Workspace& space, const StagedArrays& arrays,
                          In<int32_t> offsets, In<int32_t> sources, int64_t rows, Segment steps,
                          int32_t tile)
        : StepTiles(ub, space, offsets, rows, steps, tile, arrays.unit() / 2),
          space_(space),
          arrays_(arrays),
          interleaver_(ub, space),
          origins_(ub.take<int32_t>(space.room)),
          tile_sources_(ub.take<int32_t>(space.room / 4)),
          offsets_(offsets),
          sources_(sources),
          count_(rows) {}

    // Fetches the tile's entries, of which there are some, and returns their places in the arrays.
    NPS_DEVICE Ints fetch() const {
        start_copies();
        const int32_t pieces = length_of(rows()) + 1, bits = bits_for(arrays_.unit() - 1);
        find_pieces(origins_, interleaver_);
        const Ints shifts = space_.spare(0), spare = space_.spare(1);
        starts().begins_of(spare, space_.places, pieces);
        bit_field(spare, spare, 0, bits + 2, pieces);
        shift_left(shifts, space_.places, bits, pieces);
        minus(shifts, shifts, spare, pieces);
        gather(spare, shifts, origins_, size());
        plus(origins_, spare, space_.places, size());
        order<Event::MTE2_V>();
        return origins_;
    }

    NPS_DEVICE const Interleaver& interleaver() const { return interleaver_; }

  private:
    // Piece k lands k units after the start of the unit in which it would begin without gaps.
    NPS_DEVICE void start_copies() const {
        const int64_t row = rows().begin;
        const int32_t later = length_of({row, larger(row, smaller(rows().end, count_))});
        order<Event::V_S>();
        if (later > 0) copy_in<int32_t>(tile_sources_, sources_ + row, later);
        order<Event::MTE2_S>();
        const Ints ends = starts().places();
        const int32_t unit = arrays_.unit();
        for (int32_t piece = 0, begin = 0; piece <= later; ++piece) {
            const int32_t end = ends.GetValue(piece) / 4;
            if (begin == end) continue;
            const int64_t source =
                piece > 0 ? tile_sources_.GetValue(piece - 1)
                          : load(sources_, row - 1) + (entries().begin - load(offsets_, row - 1));
            arrays_.fetch((begin & -unit) + piece * unit, source, end - begin);
            begin = end;
        }
        order<Event::S_V>();
    }

    const Workspace& space_;
    const StagedArrays& arrays_;
    Interleaver interleaver_;
    Ints origins_;
    Ints tile_sources_;
    In<int32_t> offsets_;
    In<int32_t> sources_;
    int64_t count_;
};

}  // namespace nps::vec
