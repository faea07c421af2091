// x[columns[i]] for each entry, in planes. The chip gathers only within UB, so x passes through it
// a window at a time. Each core takes an equal range of the tiles of entries.
//
// A tile whose columns lie within a window's length is gathered as it is. Any other is first sorted
// by column, which makes one run for each window. A core then fetches each window once, serves its
// tiles' runs from it, and at last puts every tile back in order. What `ArrangeColumns` finds
// depends on the columns alone, so a solver keeps it. A kept one is only a hint: scalar code serves
// the tiles whose columns have changed since.
#pragma once

#include "kernels/ascend910b/vector/planar/planes.h"
#include "kernels/ascend910b/vector/planar/searches.h"
#include "kernels/ascend910b/vector/planar/sums/tables.h"
#include "kernels/ascend910b/vector/sorter.h"

namespace nps::vec::planar {

inline constexpr int32_t kLookUpTile = 4096;
inline constexpr int32_t kWindowWords = 28 * 1024;
inline constexpr int32_t kMostWindows = 1023;

// A tile's line of the table has its least and greatest column, and from kRunStarts on where each
// window's run starts. With no windows nothing is sorted, and scalar code serves scattered tiles.
inline constexpr int32_t kRunStarts = 2;

NPS_DEVICE int64_t line_size(int64_t windows) { return kRunStarts + windows + 1; }

struct ArrangeColumns {
    static constexpr const char* name = "arrange_columns";

    // `ranks` says where in `sorted` each entry went, in bytes from the start of its tile.
    NPS_DEVICE static Fault body(int64_t core, int64_t cores, In<int32_t> indices, int64_t entries,
                                 int64_t columns, int32_t window, int32_t windows,
                                 Out<int32_t> table, Out<int32_t> sorted, Out<int32_t> ranks) {
        Pipe pipe;
        UnifiedBuffer ub(pipe);
        const Sorter sorter(ub, kLookUpTile);
        const Extremes extremes(ub);
        const Ints places = take_places(ub, kLookUpTile), keys = ub.take<int32_t>(kLookUpTile);
        const Ints origins = ub.take<int32_t>(kLookUpTile), moves = ub.take<int32_t>(kLookUpTile);
        const Ints bounds = ub.take<int32_t>(windows + 1), starts = ub.take<int32_t>(windows + 1);
        Chain(bounds, places, windows + 1).times(window / 4);
        const Segment own = tiles_of(core, cores, entries, kLookUpTile);
        Fault fault = Fault::none;
        for (int64_t tile = own.begin; tile < own.end; ++tile) {
            const Chains on{size_of_tile(tile, entries, kLookUpTile)};
            const int64_t first = tile * kLookUpTile;
            const Out<int32_t> line = table + tile * line_size(windows);
            drain();
            copy_in<int32_t>(keys, indices + first, on.count);
            order<Event::MTE2_V>();
            int32_t least = extremes.least_of(keys, on.count);
            int32_t most = extremes.greatest_of(keys, on.count);
            if (least < 0 || most >= columns) {
                fault = Fault::bad_index;
                least = most = 0;
            }
            store(line, 0, least);
            store(line, 1, most);
            if (windows == 0) continue;
            if (most - least < window) {
                fill(starts, 0, windows + 1);
            } else {
                on(keys).plus(kFirstKey);
                sorter.sort(keys, places, origins, on.count);
                on(keys).plus(-kFirstKey);
                order<Event::V_MTE3>();
                copy_out<int32_t>(sorted + first, keys, on.count);
                SortedTile{keys, on.count, sorter.spare(0)}.count_below(starts, bounds,
                                                                        windows + 1);
                shift_right(starts, starts, 2, windows + 1);
                on(origins).plus(kFirstKey);
                sorter.sort(origins, places, moves, on.count);
                order<Event::V_MTE3>();
                copy_out<int32_t>(ranks + first, moves, on.count);
            }
            order<Event::V_MTE3>();
            copy_out<int32_t>(line + kRunStarts, starts, windows + 1);
        }
        return fault;
    }
};

// The part of x that UB holds.
class Window {
  public:
    __aicore__ Window(UnifiedBuffer& ub, In<int32_t> x, int64_t columns, int32_t parts)
        : words_(ub.take<int32_t>(kWindowWords)), x_(x), columns_(columns), parts_(parts) {}

    NPS_DEVICE int32_t capacity() const { return kWindowWords / parts_; }

    NPS_DEVICE void hold(int64_t begin, int64_t length) {
        held_ = {begin, smaller(begin + length, columns_)};
        order<Event::V_MTE2>();
        copy_in<int32_t>(words_, x_ + begin * parts_,
                         static_cast<int32_t>(held_.end - begin) * parts_);
    }

    // Takes as much again, mostly beyond, since the next tile is likely to need that.
    NPS_DEVICE void cover(Segment needed) {
        if (held_.begin <= needed.begin && needed.end <= held_.end) return;
        const int64_t span = needed.end - needed.begin;
        const int64_t length = smaller<int64_t>(2 * span, capacity());
        hold(larger<int64_t>(needed.begin - (length - span) / 8, 0), length);
    }

    // Overwrites `columns`. One outside the window is taken for its nearest end.
    NPS_DEVICE void serve(const Planes& to, const Ints& columns, int32_t count) const {
        const auto first = static_cast<int32_t>(held_.begin);
        const auto last = static_cast<int32_t>(held_.end - 1);
        Chain(columns, columns, count).at_least(first).at_most(last).plus(-first).times(4 * parts_);
        for (int32_t part = 0; part < parts_; ++part) {
            gather(to[part], words_, columns, count, 4 * part);
        }
    }

  private:
    Ints words_;
    In<int32_t> x_;
    int64_t columns_;
    int32_t parts_;
    Segment held_ = {0, 0};
};

// Collects runs of sorted columns that one window serves, and writes their elements in their place.
class RunBatch {
  public:
    __aicore__ RunBatch(UnifiedBuffer& ub, const Ints& columns, const Planes& elements,
                        In<int32_t> sorted, Out<int32_t> out, int64_t entries)
        : runs_(ub.take<int64_t>(kLookUpTile / kBlock)),
          columns_(columns),
          elements_(elements),
          sorted_(sorted),
          out_(out),
          entries_(entries) {}

    NPS_DEVICE void add(const Window& window, int64_t first, int32_t length) {
        if (used_ + length > kLookUpTile) flush(window);
        copy_in<int32_t>(columns_[used_], sorted_ + first, length);
        runs_.SetValue(count_++, first << 16 | length);
        used_ += round_up(length, kBlock);
    }

    NPS_DEVICE void flush(const Window& window) {
        if (used_ == 0) return;
        order<Event::MTE2_V>();
        order<Event::MTE3_V>();
        window.serve(elements_, columns_, used_);
        order<Event::V_MTE2>();
        order<Event::V_MTE3>();
        for (int32_t i = 0, at = 0; i < count_; ++i) {
            const int64_t run = runs_.GetValue(i);
            const auto length = static_cast<int32_t>(run & 0xffff);
            copy_planes_out(out_ + (run >> 16), entries_, elements_.from(at), length);
            at += round_up(length, kBlock);
        }
        used_ = count_ = 0;
    }

  private:
    Tile<int64_t> runs_;
    Ints columns_;
    Planes elements_;
    In<int32_t> sorted_;
    Out<int32_t> out_;
    int64_t entries_;
    int32_t used_ = 0;
    int32_t count_ = 0;
};

struct LookUp {
    static constexpr const char* name = "look_up";

    // Without a table all of x fits a window, and this checks the columns itself.
    NPS_DEVICE static Fault body(int64_t core, int64_t cores, In<int32_t> indices, int64_t entries,
                                 In<int32_t> x, int64_t columns, int32_t parts, int32_t windows,
                                 In<int32_t> table, In<int32_t> sorted, In<int32_t> ranks,
                                 bool is_kept, Out<int32_t> out) {
        Pipe pipe;
        UnifiedBuffer ub(pipe);
        Window window(ub, x, columns, parts);
        const Extremes extremes(ub);
        const PairReader pairs(ub);
        const Ints wanted = ub.take<int32_t>(kLookUpTile);
        const Planes elements = take_planes(ub, kLookUpTile, 2);
        const Planes served = {elements.words, elements.pitch, parts};
        const Segment own = tiles_of(core, cores, entries, kLookUpTile);
        const int64_t pitch = line_size(windows);

        Segment scattered = {columns, 0};
        for (int64_t tile = own.begin; tile < own.end; ++tile) {
            const int32_t count = size_of_tile(tile, entries, kLookUpTile);
            Segment span = table == nullptr ? Segment{0, 0} : span_in(table + tile * pitch);
            if (span.end - span.begin > window.capacity() && windows > 0) {
                scattered = {smaller(scattered.begin, span.begin), larger(scattered.end, span.end)};
                continue;
            }
            order<Event::V_MTE2>();
            copy_in<int32_t>(wanted, indices + tile * kLookUpTile, count);
            if (table == nullptr || is_kept) {
                order<Event::MTE2_V>();
                span = {extremes.least_of(wanted, count),
                        int64_t{extremes.greatest_of(wanted, count)} + 1};
            }
            if (!within(span, columns) || span.begin == span.end) return Fault::bad_index;
            if (span.end - span.begin <= window.capacity()) {
                window.cover(span);
                order<Event::MTE2_V>();
                order<Event::MTE3_V>();
                window.serve(served, wanted, count);
                order<Event::V_MTE3>();
            } else if (!load_each(served, wanted, count, x, columns)) {
                return Fault::bad_index;
            }
            copy_planes_out(out + tile * kLookUpTile, entries, served, count);
        }
        if (scattered.end == 0) return Fault::none;
        if (!within(scattered, columns)) return Fault::bad_index;

        drain();
        RunBatch batch(ub, wanted, served, sorted, out, entries);
        const int64_t last = smaller<int64_t>((scattered.end - 1) / window.capacity(), windows - 1);
        for (int64_t which = scattered.begin / window.capacity(); which <= last; ++which) {
            serve_window(window, which, batch, pairs, table + kRunStarts + which, pitch, own,
                         entries);
        }
        for (int64_t tile = own.begin; tile < own.end; ++tile) {
            const Segment span = span_in(table + tile * pitch);
            if (span.end - span.begin <= window.capacity()) continue;
            const int64_t first = tile * kLookUpTile;
            const int32_t count = size_of_tile(tile, entries, kLookUpTile);
            drain();
            copy_in<int32_t>(wanted, ranks + first, count);
            order<Event::MTE2_V>();
            Chain(wanted, wanted, count).right(2).at_most(count - 1).left(2);
            if (!is_kept ||
                still_holds(sorted + first, indices + first, wanted, count, elements, extremes)) {
                for (int32_t part = 0; part < parts; ++part) {
                    unsort(out + part * entries + first, wanted, count, elements);
                    order<Event::V_MTE3>();
                    copy_out<int32_t>(out + part * entries + first, elements[1], count);
                    drain();
                }
                continue;
            }
            order<Event::V_MTE2>();
            copy_in<int32_t>(wanted, indices + first, count);
            if (!load_each(served, wanted, count, x, columns)) return Fault::bad_index;
            copy_planes_out(out + first, entries, served, count);
        }
        return Fault::none;
    }

    NPS_DEVICE static Segment span_in(In<int32_t> line) {
        return {load(line, 0), int64_t{load(line, 1)} + 1};
    }

    NPS_DEVICE static bool load_each(const Planes& to, const Ints& wanted, int32_t count,
                                     In<int32_t> x, int64_t columns) {
        drain();
        for (int32_t i = 0; i < count; ++i) {
            const int64_t column = wanted.GetValue(i);
            if (!within(column, columns)) return false;
            for (int32_t part = 0; part < to.parts; ++part) {
                to[part].SetValue(i, load(x, column * to.parts + part));
            }
        }
        drain();
        return true;
    }

    NPS_DEVICE static void serve_window(Window& window, int64_t which, RunBatch& batch,
                                        const PairReader& runs, In<int32_t> starts, int64_t pitch,
                                        Segment tiles, int64_t entries) {
        bool is_held = false;
        for (int64_t first = tiles.begin; first < tiles.end; first += PairReader::kMost) {
            const int32_t count = length_of({first, smaller(first + PairReader::kMost, tiles.end)});
            runs.fetch(starts + first * pitch, pitch, count);
            for (int32_t i = 0; i < count; ++i) {
                const Segment run = runs[i];
                if (run.begin == run.end) continue;
                if (!within(run, size_of_tile(first + i, entries, kLookUpTile))) continue;
                if (!is_held) window.hold(which * window.capacity(), window.capacity());
                is_held = true;
                batch.add(window, (first + i) * kLookUpTile + run.begin, length_of(run));
            }
        }
        batch.flush(window);
    }

    // Into the second of two tiles.
    NPS_DEVICE static void unsort(In<int32_t> sorted, const Ints& ranks, int32_t count,
                                  const Planes& tiles) {
        order<Event::V_MTE2>();
        copy_in<int32_t>(tiles[0], sorted, count);
        order<Event::MTE2_V>();
        gather(tiles[1], tiles[0], ranks, count);
    }

    NPS_DEVICE static bool still_holds(In<int32_t> sorted, In<int32_t> indices, const Ints& ranks,
                                       int32_t count, const Planes& tiles,
                                       const Extremes& extremes) {
        unsort(sorted, ranks, count, tiles);
        order<Event::V_MTE2>();
        copy_in<int32_t>(tiles[0], indices, count);
        order<Event::MTE2_V>();
        minus(tiles[0], tiles[0], tiles[1], count);
        return extremes.least_of(tiles[0], count) == 0 &&
               extremes.greatest_of(tiles[0], count) == 0;
    }
};

}  // namespace nps::vec::planar
