// Sparse to dense, where the result is one run of memory in the order of the rows. The first launch
// gives each entry the number of its cell. The second makes the result a tile at a time, so that it
// is written once and never read.
#pragma once

#include "kernels/ascend910b/vector/any_dtype.h"
#include "kernels/ascend910b/vector/row_tiles.h"
#include "kernels/common/structure/tile.h"

namespace nps::vec {

// An item is a core's span of the steps. A bad index is reported, and counts as the nearest column.
struct NumberCells {
    static constexpr const char* name = "to_dense_cells";

    NPS_DEVICE static Fault body(int64_t item, int64_t span, int64_t steps, In<int32_t> is_broken,
                                 In<int32_t> indptr, int64_t rows, In<int32_t> indices,
                                 int32_t base, int32_t columns, Out<int32_t> cells,
                                 Out<int32_t> is_unsorted) {
        if (load(is_broken, 0) != 0) return Fault::none;
        const Segment own = span_of(item, span, steps);
        const int32_t tile = tile_for(length_of(own), 4), last = base + columns - 1;
        Pipe pipe;
        UnifiedBuffer ub(pipe);
        const Workspace space(ub, tile);
        const Interleaver interleaver(ub, space);
        Sender sender(ub, space, 4);
        const Ints given = ub.take<int32_t>(space.room);
        Fault fault = Fault::none;
        bool is_sorted = true;
        for (StepTiles tiles(ub, space, indptr, rows, own, tile); tiles.advance();) {
            const int32_t count = tiles.size();
            if (count == 0) continue;
            const int64_t first = tiles.entries().begin, row = tiles.rows().begin - 1;
            const Ints numbers = sender.ints();
            order<Event::V_MTE2>();
            copy_in<int32_t>(given, indices + first, count);
            tiles.find_pieces(numbers, interleaver);
            order<Event::MTE2_V>();
            if (!space.are_between(given, base, last, count)) {
                fault = Fault::bad_index;
                at_least(given, given, base, count);
                at_most(given, given, last, count);
            }
            shift_right(numbers, numbers, 2, count);
            times_scalar(numbers, numbers, columns, count);
            plus_scalar(numbers, numbers, static_cast<int32_t>(row * columns - base), count);
            plus(numbers, numbers, given, count);
            if (is_sorted) {
                const bool continues =
                    first > 0 && load(indptr, row) < first && first < load(indptr, row + 1);
                space.one_back(given, numbers, count);
                is_sorted = space.are_in_order(given, numbers, count) &&
                            !(continues && load(indices, first) < load(indices, first - 1));
            }
            sender.send(cells + first, count);
        }
        if (!is_sorted) store(is_unsorted, 0, int32_t{1});
        return fault;
    }
};

// Walks entries that are sorted by cell, with a tile of them in UB.
class CellWalk {
  public:
    __aicore__ CellWalk(UnifiedBuffer& ub, const Workspace& space, In<int32_t> cells,
                        In<uint8_t> data, int64_t entries, int32_t width, int32_t tile)
        : space_(space),
          interleaver_(ub, space),
          cells_(ub.take<int32_t>(tile)),
          values_(ub.take<uint8_t>(space.room * width)),
          marks_(ub.take<int32_t>(space.room)),
          origins_(ub.take<int32_t>(space.room)),
          all_cells_(cells),
          data_(data),
          entries_(entries),
          width_(width),
          tile_(tile) {
        fill(view<int32_t>(values_[tile * width]), 0, kBlock);
    }

    NPS_DEVICE void seek(int64_t cell) {
        next_ = first_at_least<int32_t>(all_cells_, {next_, entries_}, cell);
    }

    // Fills `out`, which stands for these cells, and passes their entries.
    NPS_DEVICE void assemble(const Bytes& out, Segment cells, DType dtype) {
        // Scalar code takes about this many times as long for an entry as the merge for a cell.
        constexpr int32_t kCellsForAnEntry = 32;
        const int32_t size = length_of(cells);
        if (!holds_all_before(cells.end)) load_from_next();
        const int32_t count = count_before(cells.end);
        if (count * kCellsForAnEntry > size && holds_all_before(cells.end) &&
            merge_with_zeros(out, cells, count)) {
            next_ += count;
            return;
        }
        fill(view<int32_t>(out), 0, (size * width_ + 3) / 4);
        if (count == 0) return;
        order<Event::V_S>();
        run_as_ring(dtype, Placing{*this, out, cells});
        order<Event::S_V>();
    }

  private:
    struct Placing {
        template <class T>
        NPS_DEVICE void run() const {
            for (int64_t cell = walk.next_cell(); cell < cells.end;) {
                const int64_t at = cell - cells.begin;
                T value = walk.take<T>();
                if (cell = walk.next_cell(); cell == cells.begin + at) {
                    Accumulator<T> sum = widen(value);
                    for (; cell == cells.begin + at; cell = walk.next_cell()) {
                        sum = add(sum, widen(walk.take<T>()));
                    }
                    value = narrow<T>(sum);
                }
                if (at >= 0) set_value(out, static_cast<int32_t>(at), value);
            }
        }

        CellWalk& walk;
        Bytes out;
        Segment cells;
    };

    NPS_DEVICE int32_t offset() const { return static_cast<int32_t>(next_ - window_.begin); }

    NPS_DEVICE int64_t next_cell() {
        if (next_ == entries_) return INT64_MAX;
        if (next_ >= window_.end) load_from_next();
        return cells_.GetValue(offset());
    }

    template <class T>
    NPS_DEVICE T take() {
        return value_at<T>(values_, static_cast<int32_t>(next_++ - window_.begin));
    }

    NPS_DEVICE bool holds_all_before(int64_t cell) const {
        if (next_ >= window_.end) return next_ == entries_;
        return window_.end == entries_ || last_cell_ >= cell;
    }

    NPS_DEVICE int32_t count_before(int64_t cell) const {
        if (next_ >= window_.end) return 0;
        const auto before = CellAt{cells_};
        return static_cast<int32_t>(
            first_reaching(before, {offset(), length_of(window_)}, offset(), cell) - offset());
    }

    struct CellAt {
        NPS_DEVICE int64_t operator()(int64_t i) const {
            return cells.GetValue(static_cast<uint32_t>(i));
        }

        Ints cells;
    };

    NPS_DEVICE void load_from_next() {
        window_ = {next_, smaller(next_ + tile_, entries_)};
        order<Event::V_MTE2>();
        order<Event::S_MTE2>();
        copy_in<int32_t>(cells_, all_cells_ + next_, length_of(window_));
        copy_range_in(values_, data_, window_, width_);
        order<Event::MTE2_S>();
        last_cell_ = cells_.GetValue(length_of(window_) - 1);
    }

    // Entry i goes after as many zeros as its cell less i. That falls only at a duplicate.
    NPS_DEVICE bool merge_with_zeros(const Bytes& out, Segment cells, int32_t count) const {
        const int32_t size = length_of(cells);
        gather(marks_, cells_, space_.places, count, 4 * offset());
        plus_scalar(marks_, marks_, static_cast<int32_t>(-cells.begin), count);
        shift_left(marks_, marks_, 2, count);
        minus(marks_, marks_, space_.places, count);
        space_.one_back(origins_, marks_, count);
        at_least(origins_, origins_, 0, count);
        if (count > size || !space_.are_in_order(origins_, marks_, count)) return false;
        // Counted from the zero that follows the values, which the zeros' own places then become.
        plus_scalar(space_.spare(3), space_.places, 4 * (offset() - tile_), count);
        interleaver_.interleave(origins_, marks_, space_.spare(3), count, size - count);
        at_most(origins_, origins_, 0, size);
        plus_scalar(origins_, origins_, 4 * tile_, size);
        space_.move(out, values_, origins_, size, width_, tile_ + 1);
        return true;
    }

    const Workspace& space_;
    Interleaver interleaver_;
    Ints cells_;
    Bytes values_;
    Ints marks_;
    Ints origins_;
    In<int32_t> all_cells_;
    In<uint8_t> data_;
    int64_t entries_;
    int32_t width_;
    int32_t tile_;
    int64_t next_ = 0;
    Segment window_ = {0, 0};
    int64_t last_cell_ = 0;
};

// Runs of `span` cells are dealt to the cores in turn, so that a full row spreads over them.
struct SpreadCells {
    static constexpr const char* name = "to_dense";

    NPS_DEVICE static Fault body(int64_t core, int64_t cores, int64_t span, int64_t size,
                                 In<int32_t> is_broken, In<int32_t> cells, int64_t entries,
                                 DType dtype, int32_t width, In<uint8_t> data, Out<uint8_t> out) {
        if (load(is_broken, 0) != 0) return Fault::none;
        const int32_t tile = tile_for(span, width);
        Pipe pipe;
        UnifiedBuffer ub(pipe);
        const Workspace space(ub, tile);
        Sender sender(ub, space, width);
        CellWalk walk(ub, space, cells, data, entries, width, tile);
        for (int64_t item = core; item * span < size; item += cores) {
            const Segment own = span_of(item, span, size);
            walk.seek(own.begin);
            for (int64_t first = own.begin; first < own.end; first += tile) {
                const Segment part = {first, smaller(first + tile, own.end)};
                walk.assemble(sender.tile(), part, dtype);
                sender.send(out + first * width, length_of(part) * width);
            }
        }
        return Fault::none;
    }
};

}  // namespace nps::vec
