// The columns of a row with more products than fit on chip. They are found a window at a time,
// each in one pass over the products, with no memory outside UB. Where columns are dense a window
// is a bitmap of a fixed width; where they are sparse it is the next half tile of them, however far
// apart. What one window finds decides the kind of the next.
#pragma once

#include "kernels/ascend950/spgemm/workspace.h"

namespace nps::sparse_product {

template <class Index>
class LongPattern {
  public:
    // Only the first `room` columns are written to `out`.
    NPS_DEVICE LongPattern(Workspace<Index>& space, const Tile& row, Out<Index> out, int64_t room)
        : space_(space), row_(row), out_(out), room_(room) {}

    // Returns the number of columns. Those written are visible after the next barrier.
    NPS_DEVICE int64_t list() {
        bool dense = space_.plan.columns <= bitmap_width();
        do {
            const int64_t from = from_;
            const int64_t found = found_;
            space_.stream.seek(row_);
            if (dense) {
                mark_window();
                dense = found_ - found >= most_kept();
            } else {
                sort_window();
                dense = from_ - from < bitmap_width();
            }
        } while (from_ < space_.plan.columns);
        return found_;
    }

  private:
    NPS_DEVICE static int32_t bitmap_width() { return 32 * tile_capacity(); }
    NPS_DEVICE static int32_t most_kept() { return tile_capacity() / 2; }

    NPS_DEVICE int32_t read(Shared<Index> columns, int32_t most, int64_t done) {
        const int32_t count = static_cast<int32_t>(smaller<int64_t>(most, row_.products - done));
        space_.stream.read(columns, count, NoTerms());
        return count;
    }

    NPS_DEVICE void write(int64_t k, int64_t column) const {
        if (k < room_) store(out_, k, static_cast<Index>(column));
    }

    NPS_DEVICE void mark_window() {
        const Shared<uint32_t> bitmap = space_.sorter.segments;
        const int64_t width = smaller<int64_t>(bitmap_width(), space_.plan.columns - from_);
        const int32_t words = static_cast<int32_t>((width + 31) >> 5);
        asc_syncthreads();
        for (int32_t word = thread_rank(); word < words; word += block_size()) {
            store(bitmap, word, 0u);
        }
        for (int64_t done = 0; done < row_.products; done += tile_capacity()) {
            const int32_t count = read(space_.sorter.keys, tile_capacity(), done);
            for (int32_t slot = thread_rank(); slot < count; slot += block_size()) {
                const int64_t bit = load(space_.sorter.keys, slot) - from_;
                if (within(bit, width)) asc_atomic_or(bitmap + (bit >> 5), 1u << (bit & 31));
            }
        }
        asc_syncthreads();
        list_bits(bitmap, words);
        from_ += width;
    }

    NPS_DEVICE void list_bits(Shared<uint32_t> bitmap, int32_t words) {
        const int32_t per_thread = (words + block_size() - 1) / block_size();
        const int32_t begin = thread_rank() * per_thread;
        const int32_t end = smaller(begin + per_thread, words);
        int32_t own = 0;
        for (int32_t word = begin; word < end; ++word) own += __popc(load(bitmap, word));
        const Prefix prefix = block_prefix(own, space_.scratch);
        int64_t k = found_ + static_cast<int64_t>(prefix.before);
        for (int32_t word = begin; word < end && k < room_; ++word) {
            for (uint32_t bits = load(bitmap, word); bits != 0; bits &= bits - 1) {
                write(k++, from_ + 32 * word + __ffs(static_cast<int32_t>(bits)) - 1);
            }
        }
        found_ += static_cast<int64_t>(prefix.total);
    }

    // Candidates pile up in the sorter's keys, and are thinned out when the next might not fit.
    NPS_DEVICE void sort_window() {
        TileSorter<Index>& sorter = space_.sorter;
        const Shared<int32_t> piled = reinterpret_cast<Shared<int32_t>>(sorter.segments);
        const int32_t batch = tile_capacity() / 4;
        int64_t end = space_.plan.columns;
        int32_t size = 0;
        asc_syncthreads();
        if (thread_rank() == 0) store(piled, 0, 0);
        for (int64_t done = 0; done < row_.products; done += batch) {
            const int32_t count = read(sorter.spare_keys, batch, done);
            for (int32_t slot = thread_rank(); slot < count; slot += block_size()) {
                const Index column = load(sorter.spare_keys, slot);
                if (from_ <= column && column < end) {
                    store(sorter.keys, asc_atomic_add(piled, 1), column);
                }
            }
            asc_syncthreads();
            size = load(piled, 0);
            if (size + batch <= tile_capacity() && done + count < row_.products) continue;
            size = keep_distinct(size);
            if (size > most_kept()) {
                size = most_kept();
                end = load(sorter.keys, size);
            }
            if (thread_rank() == 0) store(piled, 0, size);
        }
        for (int32_t slot = thread_rank(); slot < size; slot += block_size()) {
            write(found_ + slot, load(sorter.keys, slot));
        }
        found_ += size;
        from_ = end;
    }

    NPS_DEVICE int32_t keep_distinct(int32_t count) {
        TileSorter<Index>& sorter = space_.sorter;
        sorter.sort(count, false);
        const int32_t distinct = space_.runs.find(RunStarts<Index>{sorter}, count);
        for (int32_t slot = thread_rank(); slot < count; slot += block_size()) {
            if (!space_.runs.holds(slot)) continue;
            store(sorter.spare_keys, space_.runs.before(slot), load(sorter.keys, slot));
        }
        sorter.swap_keys();
        asc_syncthreads();
        return distinct;
    }

    Workspace<Index>& space_;
    const Tile& row_;
    Out<Index> out_;
    int64_t room_;
    int64_t from_ = 0;  // every column before this one has been found
    int64_t found_ = 0;
};

}  // namespace nps::sparse_product
