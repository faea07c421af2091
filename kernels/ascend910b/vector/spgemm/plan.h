// Numbers the products of A @ B: by entry of A, and then by row. An item is a span of either.
// These kernels check A and B's indptr, and later ones read only what these wrote.
#pragma once

#include "kernels/ascend910b/vector/ranks.h"
#include "kernels/ascend910b/vector/streams.h"

namespace nps::vec::spgemm {

// Brings words from anywhere in an array to UB. Nothing gathers from global memory, so it copies
// the stretch that holds them all if that is short, and otherwise queues a copy for each.
class Lookup {
  public:
    static constexpr int32_t kMost = 1024;

    __aicore__ explicit Lookup(UnifiedBuffer& ub)
        : window_(ub.take<int32_t>(kWindow)),
          places_(take_places(ub, kMost)),
          found_(ub.take<int32_t>(kMost)),
          scratch_(ub.take<int32_t>(kMost)) {}

    NPS_DEVICE Ints places() const { return places_; }

    // Fetches `width` words from each of the valid `indices` on.
    NPS_DEVICE void fetch(In<int32_t> array, const Ints& indices, int32_t count, int32_t width) {
        count_ = count;
        copy(found_, indices, count);
        plus_scalar(scratch_, indices, width, count);
        const Segment span = hull(found_, scratch_, count);
        if (length_of(span) <= smaller(kWindow, kSector * count)) {
            copy_in<int32_t>(window_, array + span.begin, length_of(span));
            plus_scalar(found_, indices, static_cast<int32_t>(-span.begin), count);
            shift_left(found_, found_, 2, count);
        } else {
            times_scalar(found_, places_, kBlock, count);
            for (int32_t i = 0; i < count; ++i) {
                copy_in<int32_t>(window_[i * kBlock], array + indices.GetValue(i), width);
            }
            order<Event::S_V>();
        }
        order<Event::MTE2_V>();
    }

    NPS_DEVICE void read(const Ints& to, uint32_t word) const {
        gather(to, window_, found_, count_, 4 * word);
    }

  private:
    static constexpr int32_t kWindow = 24 * 1024;
    static constexpr int32_t kSector = 32;  // the words that even the smallest copy costs L2

    Ints window_;
    Ints places_;
    Ints found_;
    Ints scratch_;
    int32_t count_ = 0;
};

// Waits for all that used the tile before, and fills it for the vector unit.
NPS_DEVICE void reload(const Ints& tile, In<int32_t> from, int32_t count) {
    order<Event::V_MTE2>();
    copy_in<int32_t>(tile, from, count);
    order<Event::MTE2_V>();
    order<Event::MTE3_V>();
}

// For each entry of A, where its row of B starts and how long it is.
struct LocateFactors {
    static constexpr const char* name = "spgemm_plan";

    NPS_DEVICE static Fault body(int64_t item, int64_t span, int64_t size, In<int32_t> a_indices,
                                 In<int32_t> b_indptr, int32_t b_rows, int32_t b_entries,
                                 Out<int32_t> sources, Out<int32_t> lengths) {
        constexpr int32_t kMost = Lookup::kMost;
        const Segment own = span_of(item, span, size);
        Pipe pipe;
        UnifiedBuffer ub(pipe);
        Lookup lookup(ub);
        const Ints rows = ub.take<int32_t>(kMost), scratch = ub.take<int32_t>(kMost);
        const Ints begins = ub.take<int32_t>(kMost), ends = ub.take<int32_t>(kMost);
        const Mask mask(ub, kMost);
        for (int64_t first = own.begin; first < own.end; first += kMost) {
            const int32_t count = length_of({first, smaller(first + kMost, own.end)});
            reload(rows, a_indices + first, count);
            if (b_rows == 0 || mask.count_between(rows, 0, b_rows - 1, scratch, count) < count) {
                return Fault::bad_index;
            }
            lookup.fetch(b_indptr, rows, count, 2);
            lookup.read(begins, 0);
            lookup.read(ends, 1);
            int32_t valid = mask.count_between(begins, 0, b_entries, scratch, count);
            valid += mask.count_between(ends, 0, b_entries, scratch, count);
            minus(ends, ends, begins, count);
            valid += mask.count_between(ends, 0, b_entries, scratch, count);
            if (valid < 3 * count) return Fault::bad_indptr;
            order<Event::V_MTE3>();
            copy_out<int32_t>(sources + first, begins, count);
            copy_out<int32_t>(lengths + first, ends, count);
        }
        return Fault::none;
    }
};

// One core takes a row in a bounded number of passes if its products or its columns are this few.
inline constexpr int32_t kMostInCore = 12'288;

// For each row and one more, its first entry and first product. A long row, which no one core
// should take, has its number of products in `long_lengths`, and others have zero. `summary` starts
// as zeros, and gets the exact number of products, and 1 if any row is long. Where that number
// leaves int32, the rest means nothing.
struct NumberRows {
    static constexpr const char* name = "spgemm_rows";

    NPS_DEVICE static Fault body(int64_t item, int64_t span, int64_t rows, In<int32_t> a_indptr,
                                 int32_t first_entry, int32_t end_entry, In<int32_t> offsets,
                                 In<int64_t> total, int32_t columns, int64_t cores,
                                 Out<int32_t> entry_starts, Out<int32_t> starts,
                                 Out<int32_t> long_lengths, Out<int64_t> summary) {
        constexpr int32_t kMost = Lookup::kMost;
        const Segment own = span_of(item, span, rows);
        const int64_t products = load(total, 0);
        if (item == 0) store(summary, 0, products);
        const int64_t fair = columns <= kMostInCore ? products / (2 * cores) : 0;
        const auto longest =
            static_cast<int32_t>(smaller<int64_t>(larger<int64_t>(fair, kMostInCore), 1 << 30));
        Pipe pipe;
        UnifiedBuffer ub(pipe);
        Lookup lookup(ub);
        const Ints stored = ub.take<int32_t>(kMost), scratch = ub.take<int32_t>(kMost);
        const Ints entries = ub.take<int32_t>(kMost), firsts = ub.take<int32_t>(kMost);
        const Ints lengths = ub.take<int32_t>(kMost);
        const Mask mask(ub, kMost);
        bool has_long = false;
        for (int64_t first = own.begin; first < own.end; first += kMost - 1) {
            const int32_t count = length_of({first, smaller(first + kMost - 1, own.end)});
            reload(stored, a_indptr + first, count + 1);
            if (mask.count_between(stored, first_entry, end_entry, scratch, count + 1) <= count) {
                return Fault::bad_indptr;
            }
            plus_scalar(entries, stored, -first_entry, count + 1);
            take_differences(lengths, entries, lookup.places(), count);
            if (mask.count_between(lengths, 0, INT32_MAX, scratch, count) < count) {
                return Fault::bad_indptr;
            }
            lookup.fetch(offsets, entries, count + 1, 1);
            lookup.read(firsts, 0);
            take_differences(lengths, firsts, lookup.places(), count);
            has_long |= mask.count_between(lengths, 0, longest, scratch, count) < count;
            plus_scalar(scratch, lengths, -longest - 1, count);
            shift_right(scratch, scratch, 31, count);
            plus_scalar(scratch, scratch, 1, count);
            times(lengths, lengths, scratch, count);

            const int32_t bounds = count + (first + count == rows);
            order<Event::V_MTE3>();
            copy_out<int32_t>(entry_starts + first, entries, bounds);
            copy_out<int32_t>(starts + first, firsts, bounds);
            copy_out<int32_t>(long_lengths + first, lengths, count);
        }
        if (has_long) store<int64_t>(summary, 1, 1);
        return Fault::none;
    }

    NPS_DEVICE static void take_differences(const Ints& to, const Ints& from, const Ints& places,
                                            int32_t count) {
        gather(to, from, places, count, 4);
        minus(to, to, from, count);
    }
};

}  // namespace nps::vec::spgemm
