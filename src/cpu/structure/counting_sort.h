// A stable counting sort whose input is cut into parts, one for each thread.
#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <utility>
#include <vector>

#include "src/backend/device.h"
#include "src/cpu/kernels/structure/window.h"

namespace nps {

// Entries are placed this many at a time.
constexpr int64_t stretch = 128;

// Entries to group by key. Each carries an index: its own, or, in a transpose, its row.
template <class Index>
struct KeyedEntries {
    Segment span(int64_t part, int64_t parts) const {
        if (!indptr) return share(part, parts, count);
        const Tile<Index> tile(part, parts, indptr, rows, count);
        raise_if(tile.fault());
        return tile.span();
    }

    // Calls visit(positions, their indices) for the stretches that make up the part.
    template <class Visit>
    void visit_part(int64_t part, int64_t parts, const Visit& visit) const {
        if (!indptr) {
            const Segment mine = share(part, parts, count);
            for (int64_t p = mine.begin; p < mine.end; p += stretch) {
                visit(Segment{p, std::min(p + stretch, mine.end)}, indices + p);
            }
            return;
        }
        // Rows are written in fixed runs, so that a short one needs no loop.
        constexpr int64_t run = 16;
        Index row_of[stretch + run];
        Tile<Index> tile(part, parts, indptr, rows, count);
        int64_t first = tile.span().begin;
        while (tile.next()) {
            for (int64_t p = tile.begin;; p = first) {
                const int64_t stop = std::min(tile.end, first + stretch);
                do {
                    std::fill_n(row_of + (p - first), run, static_cast<Index>(tile.row));
                } while ((p += run) < stop);
                if (stop < first + stretch) break;
                visit(Segment{first, stop}, row_of);
                first = stop;
            }
        }
        raise_if(tile.fault());
        visit(Segment{first, tile.span().end}, row_of);
    }

    const Index* keys;
    int64_t count;
    int64_t key_limit;
    const Index* indices;
    const Index* indptr;
    int64_t rows;
};

// Sorts into bins, where an entry's bin is its key without the lowest `shift` bits.
template <class Index>
class CountingSort {
  public:
    // Counts, and writes where each bin starts, and after those the total, to `starts`.
    CountingSort(Device& device, const KeyedEntries<Index>& entries, int64_t bins, int shift,
                 int parts, Index* starts)
        : entries_(entries), shift_(shift), parts_(parts) {
        // The gap keeps two parts' counters off one cache line.
        const int64_t pitch = bins + 16;
        storage_ = device.allocate(checked_product(parts, pitch),
                                   sizeof(Index) == 4 ? DType::int32 : DType::int64);
        parallel_chunks(parts, parts, [&](int64_t part, int) {
            parts_[part] =
                count(entries.span(part, parts), {storage_.out<Index>() + part * pitch, bins});
        });
        turn_counts_into_cursors(bins, starts);
    }

    // Calls expect(destination) for each entry, and then put(positions, their indices,
    // their destinations) for its stretch. Fetching the destinations first, and writing each array
    // in a loop of its own, keeps the stores from queueing behind misses.
    template <class Expect, class Put>
    void place(const Expect& expect, const Put& put) {
        each_stretch([&](Segment span, const Index* indices, Window<Index> cursors) {
            Index to[stretch];
            const uint64_t key_sum = advance(span, cursors, [expect, &to](int64_t k, Index place) {
                to[k] = place;
                expect(place);
            });
            put(span, indices, to);
            return key_sum;
        });
    }

    // In one loop, for a result that the cache holds.
    template <class Word>
    void place_at_once(const Word* values, Index* to_indices, Word* to_values) {
        each_stretch([&](Segment span, const Index* indices, Window<Index> cursors) {
            return advance(span, cursors, [=, from = values + span.begin](int64_t k, Index place) {
                to_indices[place] = indices[k];
                to_values[place] = from[k];
            });
        });
    }

  private:
    struct Part {
        Window<Index> cursors;
        uint64_t key_sum;  // tells whether both passes saw the same keys
    };

    // `visit` returns the sum of the stretch's keys.
    template <class Visit>
    void each_stretch(const Visit& visit) {
        const int parts = static_cast<int>(parts_.size());
        parallel_chunks(parts, parts, [&](int64_t part, int) {
            uint64_t key_sum = 0;
            entries_.visit_part(part, parts, [&](Segment span, const Index* indices) {
                key_sum += visit(span, indices, parts_[part].cursors);
            });
            if (key_sum != parts_[part].key_sum) raise_if(Fault::changed);
        });
    }

    Part count(Segment span, Window<Index> counts) const {
        const Index* const keys = entries_.keys;
        const int shift = shift_;
        uint64_t key_sum = 0;
        for (int64_t p = span.begin; p < span.end; ++p) {
            const int64_t key = keys[p];
            ++counts.reach(key >> shift);
            key_sum += key;
        }
        return {counts, key_sum};
    }

    void turn_counts_into_cursors(int64_t bins, Index* starts) {
        constexpr int64_t block = 4096;
        const int64_t blocks = bins / block + 1;
        const auto each_block = [&](const auto& body) {
            const int64_t steps = bins * static_cast<int64_t>(parts_.size());
            parallel_ranges({blocks, steps}, [&](int64_t first, int64_t last) {
                for (int64_t b = first; b < last; ++b) {
                    body(b, Segment{b * block, std::min(bins, (b + 1) * block)});
                }
            });
        };
        std::vector<int64_t> before(blocks + 1, 0);
        each_block([&](int64_t b, Segment range) {
            for (const Part& part : parts_) {
                const Segment held = part.cursors.overlap(range);
                const Index* const counts = part.cursors.slots;
                before[b + 1] += std::accumulate(counts + held.begin, counts + held.end, Index{0});
            }
        });
        std::partial_sum(before.begin(), before.end(), before.begin());
        if (before.back() != entries_.count) raise_if(Fault::bad_indptr);
        each_block([&](int64_t b, Segment range) { scan_block(range, before[b], starts); });
        starts[bins] = static_cast<Index>(entries_.count);
    }

    void scan_block(Segment range, Index sum, Index* starts) {
        std::fill(starts + range.begin, starts + range.end, 0);
        for (const Part& part : parts_) {
            const Segment held = part.cursors.overlap(range);
            Index* const slots = part.cursors.slots;
            for (int64_t k = held.begin; k < held.end; ++k) {
                starts[k] += std::exchange(slots[k], starts[k]);
            }
        }
        for (int64_t k = range.begin; k < range.end; ++k) sum += std::exchange(starts[k], sum);
        for (const Part& part : parts_) {
            const Segment held = part.cursors.overlap(range);
            Index* const slots = part.cursors.slots;
            for (int64_t k = held.begin; k < held.end; ++k) slots[k] += starts[k];
        }
    }

    // Calls take(k, destination) for the span's k-th entry. Everything is a local copy, so that
    // nothing need be reloaded after a store.
    template <class Take>
    __attribute__((noinline)) uint64_t advance(Segment span, const Window<Index> cursors,
                                               const Take given) const {
        const Take take = given;
        const Index* const keys = entries_.keys + span.begin;
        const int64_t total = entries_.count;
        const int shift = shift_;
        uint64_t key_sum = 0;
        for (int64_t k = 0; k < span.end - span.begin; ++k) {
            const int64_t key = keys[k], bin = key >> shift;
            if (!cursors.holds(bin)) raise_if(Fault::changed);
            const Index destination = cursors.slots[bin];
            if (!within(destination, total)) raise_if(Fault::changed);
            cursors.slots[bin] = destination + 1;
            take(k, destination);
            key_sum += key;
        }
        return key_sum;
    }

    const KeyedEntries<Index> entries_;
    const int shift_;
    std::vector<Part> parts_;
    Array storage_;
};

}  // namespace nps
