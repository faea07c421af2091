// Finds the terms of a row that fall inside a mask. Only B's columns are read to find them, and a
// long sorted row of B is searched for the mask's columns instead.
#pragma once

#include <functional>

#include "src/cpu/kernels/spgemm/terms.h"
#include "src/cpu/products/column_set.h"

NPS_ISA_BEGIN

// Terms of one of A's entries: with B's entry `first + i` for each bit i that is set.
struct Match {
    int64_t entry;
    int64_t first;
    unsigned bits;
};

template <class Sum, class T, class Index>
void add_matches(const ProductJob& job, const Match* matches, int count, Sum* sums) {
    for (const Match* match = matches; match < matches + count; ++match) {
        const Sum factor = read_value<Sum>(static_cast<const T*>(job.a.data), match->entry);
        for (unsigned bits = match->bits; bits; bits &= bits - 1) {
            const int64_t at = match->first + __builtin_ctz(bits);
            const int64_t column = load_once(static_cast<const Index*>(job.b.indices), at);
            if (!within(column, job.b.columns)) raise_if(Fault::changed);
            const Sum value = read_value<Sum>(static_cast<const T*>(job.b.data), at);
            sums[column] = add(sums[column], multiply(factor, value));
        }
    }
}

class MatchFinder {
  public:
    // Takes a row's matches in order, some at a time.
    using Sink = std::function<void(const Match* matches, int count)>;

    MatchFinder(const ProductJob& job, Sink sink)
        : job_(job), sink_(std::move(sink)), wanted_(job.mask.columns) {
        std::fill_n(increasing_rows_, remembered_rows, -1);
    }

    // Returns whether A's `entries` have any term in these columns.
    bool find(Segment entries, const int32_t* columns, int64_t count) {
        wanted_.insert(columns, count);
        found_any_ = false;
        hand_over(job_.a.index == DType::int32 ? find_as<int32_t>(entries, columns, count)
                                               : find_as<int64_t>(entries, columns, count));
        wanted_.erase(columns, count);
        return found_any_;
    }

  private:
    static constexpr int capacity = 512;
    static constexpr int step = 8;
    static constexpr int remembered_rows = 4096;

    Match* hand_over(Match* end) {
        if (end == matches_) return end;
        sink_(matches_, end - matches_);
        found_any_ = true;
        return matches_;
    }

    NPS_DEVICE Match* note(Match* end, Match match) {
        *end = match;
        end += match.bits != 0;
        return __builtin_expect(end == matches_ + capacity, 0) ? hand_over(end) : end;
    }

    template <class Index>
    Match* find_as(Segment entries, const int32_t* columns, int64_t count) {
        const auto* const selected = static_cast<const Index*>(job_.a.indices);
        const auto* const indptr = static_cast<const Index*>(job_.b.indptr);
        const auto* const indices = static_cast<const Index*>(job_.b.indices);
        const Csr b = job_.b;
        const int64_t fetchable = job_.a.entries - 2 * entries_ahead;
        const int64_t longest_scanned = 12 * count + 16;
        const uint8_t* const wanted = wanted_.flags();
        Match* end = matches_;
        for (int64_t entry = entries.begin; entry < entries.end; ++entry) {
            if (entry < fetchable) {
                prefetch(indptr, selected[entry + 2 * entries_ahead]);
                if (const int64_t row = load_once(selected, entry + entries_ahead);
                    within(row, b.rows)) {
                    prefetch(indices, indptr[row]);
                    prefetch(indices, uint64_t(indptr[row]) + step - 1);
                }
            }
            const int64_t row = load_once(selected, entry);
            if (!within(row, b.rows)) raise_if(Fault::bad_index);
            const Segment segment{load_once(indptr, row), load_once(indptr, row + 1)};
            if (!within(segment, b.entries)) raise_if(Fault::bad_indptr);
            const int64_t length = segment.end - segment.begin;
            if (length > longest_scanned && is_increasing(row, indices + segment.begin, length)) {
                end = search(indices, segment, entry, columns, count, end);
                continue;
            }
            if (length > 4096) check_interrupt();
            for (int64_t at = segment.begin; at < segment.end; at += step) {
                // Columns past the row's end are other rows', so they too must be in range.
                unsigned bits = 0;
                const auto test = [&](int i) __attribute__((always_inline)) {
                    const int64_t column = load_once(indices, at + i);
                    if (!within(column, b.columns)) raise_if(Fault::bad_index);
                    bits = 2 * bits + wanted[column];
                };
                const int left = smaller<int64_t>(segment.end - at, step);
                if (__builtin_expect(at + step <= b.entries, 1)) {
                    for (int i = step - 1; i >= 0; --i) test(i);
                } else {
                    for (int i = left - 1; i >= 0; --i) test(i);
                }
                end = note(end, {entry, at, bits & ((1u << left) - 1)});
            }
        }
        return end;
    }

    // Also requires the columns to be in range.
    template <class Index>
    bool is_increasing(int64_t row, const Index* columns, int64_t count) {
        int64_t& remembered = increasing_rows_[row % remembered_rows];
        if (remembered == row) return true;
        Index falls = columns[0] < 0 || columns[count - 1] >= job_.b.columns;
        for (int64_t i = 1; i < count; ++i) falls |= columns[i] <= columns[i - 1];
        if (!falls) remembered = row;
        return !falls;
    }

    // Several searches take their steps together, as each step waits for a load.
    template <class Index>
    Match* search(const Index* indices, Segment segment, int64_t entry, const int32_t* columns,
                  int64_t count, Match* end) {
        constexpr int together = 4;
        for (int64_t i = 0; i < count; i += together) {
            const Index* found[together];
            for (auto& place : found) place = indices + segment.begin;
            for (int64_t left = segment.end - segment.begin; left > 1; left -= left / 2) {
                for (int k = 0; k < together; ++k)
                    found[k] += found[k][left / 2] <= columns[i + k] ? left / 2 : 0;
            }
            for (int k = 0; k < together; ++k) {
                const unsigned matches = (*found[k] == columns[i + k]) & (i + k < count);
                end = note(end, {entry, found[k] - indices, matches});
            }
        }
        return end;
    }

    const ProductJob& job_;
    const Sink sink_;
    ColumnSet wanted_;
    bool found_any_;
    Match matches_[capacity];
    int64_t increasing_rows_[remembered_rows];
};

NPS_ISA_END
