// A stable counting sort whose input is cut into parts, one for each thread.
#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <utility>
#include <vector>

#include "kernels/cpu/structure/window.h"
#include "src/backend/device.h"

namespace nps {

// Entries to group by key. Each carries an index: its own, or, in a transpose, its row.
template <class Index>
struct KeyedEntries {
    Segment span(int64_t part, int64_t parts) const {
        if (!indptr) return share(part, parts, count);
        const Tile<Index> tile(part, parts, indptr, rows, count);
        raise_if(tile.fault());
        return tile.span();
    }

    // Calls visit(position, index) for each entry of the part.
    template <class Visit>
    NPS_DEVICE void visit_part(int64_t part, int64_t parts, const Visit& visit) const {
        if (!indptr) {
            const Segment mine = share(part, parts, count);
            for (int64_t p = mine.begin; p < mine.end; ++p) visit(p, indices[p]);
            return;
        }
        Tile<Index> tile(part, parts, indptr, rows, count);
        while (tile.next()) {
            for (int64_t p = tile.begin; p < tile.end; ++p) visit(p, static_cast<Index>(tile.row));
        }
        raise_if(tile.fault());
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

    // Calls put(destination, key, position, index) for each entry. It gets its own copy of `put`,
    // and so need not reload what that holds after each store.
    template <class Put>
    void place(const Put& put) {
        const int parts = static_cast<int>(parts_.size());
        parallel_chunks(parts, parts, [&](int64_t part, int) {
            place_part(entries_, part, parts, shift_, parts_[part], put);
        });
    }

  private:
    struct Part {
        Window<Index> cursors;
        uint64_t key_sum;  // tells whether both passes saw the same keys
    };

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

    template <class Put>
    static void place_part(const KeyedEntries<Index> entries, int64_t part, int parts, int shift,
                           const Part counted, const Put put) {
        uint64_t key_sum = 0;
        entries.visit_part(part, parts, [&](int64_t p, Index index) {
            const int64_t key = entries.keys[p], bin = key >> shift;
            if (!counted.cursors.holds(bin)) raise_if(Fault::changed);
            const int64_t to = counted.cursors.slots[bin];
            if (!within(to, entries.count)) raise_if(Fault::changed);
            counted.cursors.slots[bin] = static_cast<Index>(to + 1);
            put(to, key, p, index);
            key_sum += key;
        });
        if (key_sum != counted.key_sum) raise_if(Fault::changed);
    }

    const KeyedEntries<Index> entries_;
    const int shift_;
    std::vector<Part> parts_;
    Array storage_;
};

}  // namespace nps
