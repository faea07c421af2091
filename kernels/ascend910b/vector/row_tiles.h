// Walks a compressed matrix in tiles of steps, where each entry is a step and so is each element of
// indptr. Neither a long row nor a run of empty ones can then hold up a core. The indptr is a
// private copy that CheckIndptr has found valid, or one that a kernel made.
#pragma once

#include "kernels/ascend910b/vector/interleave.h"
#include "kernels/common/values/values.h"

namespace nps::vec {

// The first k in `range` for which before(k) >= target, or the range's end. A global load can take
// hundreds of cycles, so the search widens from a guess before it bisects.
template <class Before>
NPS_DEVICE int64_t first_reaching(const Before& before, Segment range, int64_t guess,
                                  int64_t target) {
    for (int64_t reach = 8; range.begin < range.end; reach *= 2) {
        const bool is_near = range.begin <= guess && guess < range.end;
        const int64_t probe = is_near ? guess : (range.begin + range.end) / 2;
        const bool is_short = before(probe) < target;
        range = is_short ? Segment{probe + 1, range.end} : Segment{range.begin, probe};
        guess = !is_near ? -1 : is_short ? probe + reach : probe - reach;
    }
    return range.begin;
}

// The elements of indptr that fall to a tile, as places among its entries. They cut it into one
// piece more than their number; the first piece continues an earlier row.
class TileStarts {
  public:
    __aicore__ TileStarts(UnifiedBuffer& ub, const Workspace& space)
        : space_(space), padded_(ub.take<int32_t>(kBlock + space.room)) {
        fill(padded_, 0, kBlock);
    }

    NPS_DEVICE void load(In<int32_t> indptr, Segment rows, Segment entries) const {
        const int32_t count = length_of(rows);
        fill(places()[count / kBlock * kBlock], 4 * length_of(entries), kBlock);
        if (count == 0) return;
        order<Event::V_MTE2>();
        copy_in<int32_t>(space_.spare(0), indptr + rows.begin, count);
        order<Event::MTE2_V>();
        plus_scalar(places(), space_.spare(0), static_cast<int32_t>(-entries.begin), count);
        shift_left(places(), places(), 2, count);
    }

    // The tile's end follows them.
    NPS_DEVICE Ints places() const { return padded_[kBlock]; }

    NPS_DEVICE void begins_of(const Ints& to, const Ints& pieces, int32_t count) const {
        gather(to, padded_, pieces, count, 4 * (kBlock - 1));
    }

    NPS_DEVICE void ends_of(const Ints& to, const Ints& pieces, int32_t count) const {
        gather(to, places(), pieces, count);
    }

  private:
    const Workspace& space_;
    Ints padded_;
};

class StepTiles {
  public:
    // Walks `steps` of them, `tile` at a time. An element of indptr counts as `weight` steps. No
    // row of up to `whole` entries is cut, so a tile may have that many more.
    __aicore__ StepTiles(UnifiedBuffer& ub, const Workspace& space, In<int32_t> indptr,
                         int64_t rows, Segment steps, int32_t tile, int32_t weight = 1,
                         int32_t whole = 0)
        : starts_(ub, space),
          before_{indptr, weight},
          last_(rows),
          steps_(steps),
          tile_(tile),
          whole_(whole) {
        cut({0, steps.begin > 0 ? rows + 1 : 0}, -1);
        rows_.begin = rows_.end;
        entries_.begin = entries_.end;
    }

    NPS_DEVICE bool advance() {
        if (steps_.begin == steps_.end) return false;
        const int64_t guess = rows_.end + length_of(rows_);
        steps_.begin = smaller(steps_.begin + tile_, steps_.end);
        cut({rows_.end, smaller(rows_.end + tile_, last_ + 1)}, guess);
        starts_.load(before_.indptr, rows_, entries_);
        return true;
    }

    // The elements of indptr. Before the first tile these ranges are empty, where it will begin.
    NPS_DEVICE Segment rows() const { return rows_; }
    NPS_DEVICE Segment entries() const { return entries_; }
    NPS_DEVICE int32_t size() const { return length_of(entries_); }
    NPS_DEVICE const TileStarts& starts() const { return starts_; }

    // Whether a row has been cut so far, if `whole` is positive.
    NPS_DEVICE bool has_cut() const { return has_cut_; }

    // The place of each entry's piece. Piece k is of row rows().begin - 1 + k.
    NPS_DEVICE void find_pieces(const Ints& to, const Interleaver& interleaver) const {
        interleaver.rank(to, starts_.places(), length_of(rows_), size());
    }

  private:
    struct Before {
        NPS_DEVICE int64_t operator()(int64_t row) const {
            return load(indptr, row) + weight * row;
        }

        In<int32_t> indptr;
        int64_t weight;
    };

    NPS_DEVICE void cut(Segment candidates, int64_t guess) {
        const int64_t row = first_reaching(before_, candidates, guess, steps_.begin);
        const int64_t least = row > 0 ? load(before_.indptr, row - 1) : 0;
        rows_ = {rows_.end, row};
        entries_ = {entries_.end, larger(steps_.begin - before_.weight * row, least)};
        if (whole_ == 0 || row > last_ || entries_.end == least) return;
        const int64_t end = load(before_.indptr, row);
        if (entries_.end == end) return;
        if (end - least <= whole_) {
            entries_.end = least;
        } else {
            has_cut_ = true;
        }
    }

    TileStarts starts_;
    Before before_;
    int64_t last_;
    Segment steps_;
    int32_t tile_;
    int32_t whole_;
    bool has_cut_ = false;
    Segment rows_ = {0, 0};
    Segment entries_ = {0, 0};
};

}  // namespace nps::vec
