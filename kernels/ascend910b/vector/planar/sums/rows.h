// The sum of each row's terms. Cores take equal shares of the entries and rows. A long row is cut
// into pieces counted from its own start, which may go to several cores, and a second launch adds
// them to the sum of its rest. So a sum depends neither on where its row lies nor on the cores.
#pragma once

#include "kernels/ascend910b/vector/planar/sums/row_tiles.h"
#include "kernels/ascend910b/vector/planar/sums/terms.h"

namespace nps::vec::planar {

// How short rows are added: as SciPy's products do it, or as NumPy's reductions do.
enum class Order : int32_t { stored, in_lanes };

class RowSums {
  public:
    __aicore__ RowSums(UnifiedBuffer& ub, const Terms& terms, Order order)
        : terms_(terms),
          in_lanes_(order == Order::in_lanes),
          sums_(take_planes(ub, kRows, terms.parts)),
          next_(ub.take<int32_t>(kRows)),
          limits_(ub.take<int32_t>(kRows)),
          lane_next_(ub.take<int32_t>(in_lanes_ ? terms.tile : 0)),
          lane_limits_(ub.take<int32_t>(in_lanes_ ? terms.tile : 0)),
          picker_{ub.take<int32_t>(terms.tile), take_planes(ub, terms.tile, terms.parts)} {
        fill(next_, 0, kRows);
        fill(limits_, 0, kRows);
    }

    // Changes the terms, and the tile's ends and lengths.
    NPS_DEVICE Planes of(const RowTiles& tile) const {
        const Chains on{tile.rows};
        const int32_t bound = longest_short_row();
        const int32_t longest = terms_.extremes.greatest_of(tile.lengths, tile.rows);
        int32_t longest_short = longest;
        on(limits_, tile.lengths).is_below(bound + 1).times(tile.lengths);
        if (longest > bound) longest_short = terms_.extremes.greatest_of(limits_, tile.rows);
        on(tile.lengths).minus(limits_).left(2);
        on(next_, tile.ends).minus(limits_).left(2);
        on(tile.ends).left(2);

        terms_.clear(sums_, tile.rows);
        if (in_lanes_) {
            add_as_numpy(tile, longest_short);
        } else {
            const int32_t shortest =
                longest_short > kBlock ? terms_.extremes.least_of(limits_, tile.rows) : 0;
            add_to_ends(tile, next_, limits_, {shortest, longest_short});
        }
        if (longest > bound) {
            terms_.add_by_levels(sums_, false, {tile.ends, tile.lengths, tile.rows}, longest,
                                 tile.size, picker_);
        }
        return sums_;
    }

  private:
    static constexpr int32_t kRows = RowTiles::kRows;

    // Each term of the longest takes a round, and a round of doubles takes over 100 instructions.
    NPS_DEVICE int32_t longest_short_row() const {
        if (in_lanes_) return 129;
        return terms_.algebra.kind() == Kind::doubles ? 8 : 32;
    }

    // NumPy adds all but the first term in eight lanes, then those left over, and then the first.
    // `next_` has each row's start, and `limits_` its length.
    NPS_DEVICE void add_as_numpy(const RowTiles& tile, int32_t longest) const {
        const Chains on{tile.rows};
        on(limits_).plus(-1).at_least(0).right(3).left(5).plus(next_).plus(4);
        const int32_t group = terms_.tile / kBlock;
        for (int32_t first = 0; longest > kBlock && first < tile.rows; first += group) {
            add_lanes(first, smaller(tile.rows - first, group));
        }
        const int32_t left_over = smaller(longest, kBlock) - 1;
        add_to_ends(tile, limits_, lane_limits_, {0, left_over});
        add_to_ends(tile, next_, lane_limits_, {0, 1});
    }

    NPS_DEVICE void add_to_ends(const RowTiles& tile, const Ints& starts, const Ints& scratch,
                                Rounds rounds) const {
        copy(scratch, tile.ends, tile.rows);
        terms_.add_in_order(sums_, starts, scratch, tile.rows, 4, rounds, picker_);
    }

    NPS_DEVICE void add_lanes(int32_t first, int32_t rows) const {
        const int32_t pitch = round_up(rows, kBlock);
        minus(lane_next_, limits_[first], next_[first], rows);
        const int32_t rounds = terms_.extremes.greatest_of(lane_next_, rows) / 32;
        if (rounds == 0) return;
        fill(lane_limits_, 0, kBlock * pitch);
        fill(lane_next_, 0, kBlock * pitch);
        for (int32_t slot = 0; slot < kBlock; ++slot) {
            // With its bits reversed, adding by halves pairs neighbouring lanes first.
            const int32_t lane = (slot & 1) << 2 | (slot & 2) | slot >> 2;
            AscendC::Adds(lane_next_[slot * pitch], next_[first], 4 + 4 * lane, rows);
            AscendC::Adds(lane_limits_[slot * pitch], limits_[first], 0, rows);
        }
        AscendC::PipeBarrier<PIPE_V>();
        const Planes lanes = terms_.spare();
        terms_.clear(lanes, kBlock * pitch);
        terms_.add_in_order(lanes, lane_next_, lane_limits_, kBlock * pitch, 32, {0, rounds},
                            picker_);
        for (int32_t half = 4 * pitch; half >= pitch; half /= 2) {
            terms_.algebra.add(lanes, lanes, lanes.from(half), half);
        }
        copy_planes(sums_.from(first), lanes, rows);
    }

    const Terms& terms_;
    bool in_lanes_;
    Planes sums_;
    Ints next_;
    Ints limits_;
    Ints lane_next_;
    Ints lane_limits_;
    Picker picker_;
};

// A core lists the long rows that end in its share, as a row, its first piece and its number of
// pieces. A row of -1 ends the list. Piece k is the one that starts in the k-th tile's worth of
// entries.
inline constexpr int32_t kLongRowWords = 3;

template <Order How>
struct SumRows {
    static constexpr bool is_product = How == Order::stored;
    static constexpr const char* name = is_product ? "spmv" : "reduce_segments";

    NPS_DEVICE static Fault body(int64_t core, int64_t cores, Kind kind, In<int32_t> indptr,
                                 int64_t rows, In<int32_t> data, In<int32_t> factors,
                                 int64_t entries, Out<int32_t> pieces, Out<int32_t> lists,
                                 int64_t list_size, Out<int32_t> out) {
        Pipe pipe;
        UnifiedBuffer ub(pipe);
        const Terms terms(ub, kind);
        const RowSums sums(ub, terms, How);
        RowTiles tile(ub, indptr, entries, start_of(core, cores, indptr, rows, entries, terms.tile),
                      start_of(core + 1, cores, indptr, rows, entries, terms.tile), terms.tile);
        const Out<int32_t> list = lists + core * list_size;
        int64_t listed = 0;
        while (tile.next()) {
            if (tile.size > 0) terms.load({data, factors, entries}, tile.at.entry, tile.size);
            if (tile.rows == 0) {
                store_piece(terms, tile, pieces);
                continue;
            }
            terms.write(out, tile.at.row, sums.of(tile), tile.rows);
            if (within(tile.row_start, tile.at.entry) && listed + kLongRowWords < list_size) {
                store(list, listed++, static_cast<int32_t>(tile.at.row));
                store(list, listed++, static_cast<int32_t>(tile.row_start / terms.tile));
                store(list, listed++,
                      static_cast<int32_t>((tile.at.entry - tile.row_start) / terms.tile));
            }
        }
        if (list_size > 0) store(list, listed, -1);
        if (!is_product && (load(indptr, 0) != 0 || load(indptr, rows) != entries)) {
            return Fault::bad_indptr;
        }
        return tile.fault();
    }

    NPS_DEVICE static Cursor start_of(int64_t core, int64_t cores, In<int32_t> indptr, int64_t rows,
                                      int64_t entries, int32_t tile) {
        if (core == 0) return {0, load(indptr, 0)};
        if (core == cores) return {rows, load(indptr, rows)};
        const int64_t step = (rows + entries) * core / cores;
        const int64_t row = last_start_at_most(StepsBeforeRow<int32_t>{indptr}, rows, step);
        const Segment own = load_segment<int32_t>(indptr, row);
        const int64_t passed = smaller(step - row, own.end - 1) - own.begin;
        return {row, own.begin + larger<int64_t>(passed, 0) / tile * tile};
    }

    // By scalar code, whose stores may race, as a broken indptr can make them.
    NPS_DEVICE static void store_piece(const Terms& terms, const RowTiles& tile,
                                       Out<int32_t> pieces) {
        terms.add_all(terms.values(), tile.size);
        order<Event::V_S>();
        finish_accesses();
        for (int32_t part = 0; part < terms.parts; ++part) {
            store(pieces, tile.at.entry / terms.tile * terms.parts + part,
                  terms.values()[part].GetValue(0));
        }
        order<Event::S_V>();
    }
};

struct AddPieces {
    static constexpr const char* name = "sum_long_rows";

    NPS_DEVICE static Fault body(int64_t core, int64_t, Kind kind, In<int32_t> pieces,
                                 In<int32_t> lists, int64_t list_size, Out<int32_t> out) {
        In<int32_t> list = lists + core * list_size;
        if (load(list, 0) < 0) return Fault::none;
        Pipe pipe;
        UnifiedBuffer ub(pipe);
        const Terms terms(ub, kind);
        const Planes sum = take_planes(ub, kLanes, terms.parts);
        for (; load(list, 0) >= 0; list += kLongRowWords) {
            const int64_t row = load(list, 0), first = load(list, 1), count = load(list, 2);
            terms.read(sum, out, row, 1);
            for (int64_t done = 0; done < count; done += terms.tile) {
                const auto size = static_cast<int32_t>(smaller<int64_t>(count - done, terms.tile));
                terms.read(terms.values(), pieces, first + done, size);
                terms.add_all(terms.values(), size);
                terms.algebra.add(sum, sum, terms.values(), 1);
            }
            terms.write(out, row, sum, 1);
        }
        return Fault::none;
    }
};

}  // namespace nps::vec::planar
