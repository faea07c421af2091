// What a core keeps of the sums of A @ B, before they leave UB. A Sieve has:
//
//   sift          drops entries from a pool that is not empty
//   room_before   says where a share's entries start, if there is not room for every product
//   mask_starts   gives the indptr of its mask, or null
//   kScreens      says whether it has `screen`, which lets products be dropped before their sort
#pragma once

#include "kernels/ascend910b/vector/largest.h"
#include "kernels/ascend910b/vector/spgemm/plan.h"
#include "kernels/ascend910b/vector/spgemm/rows.h"

namespace nps::vec::spgemm {

struct KeepsAll {
    static constexpr bool kScreens = false;

    NPS_DEVICE void sift(Pool&, const SummedRows&) const {}

    NPS_DEVICE int64_t room_before(const NumberedRows& rows, Cut cut, int64_t) const {
        return rows.products_before(cut);
    }

    NPS_DEVICE In<int32_t> mask_starts() const { return nullptr; }
};

// Keeps the k largest floats of each row, or of each piece in which it passes through the pool.
struct KeepsLargest {
    static constexpr bool kScreens = false;

    NPS_DEVICE void sift(Pool& pool, const SummedRows& summed) const {
        const RowLabels rows = {pool.keys(), summed.first,
                                static_cast<uint32_t>(summed.column_bits)};
        const LargestFinder finder = {pool.sorter(), pool.mask(), pool.places(), summed.idle,
                                      pool.terms(),  rows,        pool.size(),   threshold};
        pool.keep_listed(finder.find(pool.scratch(), k));
    }

    // A piece ends a row or a share, or has over kOnePiece products.
    NPS_DEVICE int64_t room_before(const NumberedRows& rows, Cut cut, int64_t core) const {
        return k * (cut.row + rows.products_before(cut) / kOnePiece + 2 * core);
    }

    NPS_DEVICE In<int32_t> mask_starts() const { return nullptr; }

    int32_t k;
    uint64_t threshold;
};

// Keeps the positions that a canonical mask stores, or the others. Its indptr has been checked.
template <bool Complement>
struct KeepsMasked {
    static constexpr bool kScreens = !Complement;

    // Lists the keys that stay, and returns their number, or zero if they are too many.
    NPS_DEVICE int32_t screen(const Ints& keys, const Pool& pool, const SummedRows& summed) const {
        const Segment own = {load(indptr, summed.rows.begin), load(indptr, summed.rows.end)};
        const int32_t count = length_of(own);
        if (count > screen_room(pool.ring().words())) return 0;
        if (count == 0) {
            fill(keys, kPadKey, 1);
            return 1;
        }
        load_keys(pool, summed, own.begin, count);
        copy(keys, summed.idle, count);
        return count;
    }

    // The pool's keys bisect the mask's, a tile of those at a time. A long mask is entered only
    // where the pool has a key.
    NPS_DEVICE void sift(Pool& pool, const SummedRows& summed) const {
        const int32_t size = pool.size(), most = pool.room() / 2;
        const Ints matches = pool.scratch(), keys = summed.idle;
        const Ints found = pool.spare()[0], met = pool.spare()[1];
        fill(matches, -1, size);
        Segment left = {load(indptr, summed.rows.begin), load(indptr, summed.rows.end)};
        for (int32_t next = 0; next < size;) {
            if (left.end - left.begin > most) {
                order<Event::V_S>();
                left.begin = larger(left.begin, position_of(pool.keys().GetValue(next), summed));
                order<Event::S_V>();
            }
            const int32_t count = smaller(length_of(left), most);
            if (count == 0) break;
            load_keys(pool, summed, left.begin, count);
            left.begin += count;
            const int32_t first = next / kLanes * kLanes;
            next = left.begin < left.end ? larger(count_up_to(pool, keys, count - 1), next) : size;
            if (next == first) continue;
            const Ints sought = pool.keys()[first];
            planar::SortedTile{keys, count - 1, met}.count_below(found, sought, next - first);
            gather(met, keys, found, next - first);
            pool.mask().mark_equal(met, sought, next - first);
            pool.mask().choose(matches[first], met, matches[first], next - first);
        }
        pool.mask().mark_equal(matches, pool.keys(), size);
        if (Complement) pool.mask().invert(size);
        pool.keep_marked();
    }

    NPS_DEVICE int64_t room_before(const NumberedRows& rows, Cut cut, int64_t) const {
        int64_t position = load(indptr, cut.row);
        if (cut.skipped > 0) {
            const int64_t column =
                load(rows.long_columns, rows.sorted(cut.row).begin + cut.skipped);
            position = first_above(indices, load_segment<int32_t>(indptr, cut.row), column - 1);
        }
        return position - load(indptr, 0);
    }

    NPS_DEVICE In<int32_t> mask_starts() const { return indptr; }

    In<int32_t> indptr;
    In<int32_t> indices;

  private:
    NPS_DEVICE int64_t position_of(int32_t key, const SummedRows& summed) const {
        const int32_t both = key - summed.first, column = both & ((1 << summed.column_bits) - 1);
        const int64_t row = summed.rows.begin + (both >> summed.column_bits);
        return first_above(indices, load_segment<int32_t>(indptr, row), column - 1);
    }

    // Makes keys like the pool's for `count` of the mask's entries, in the idle tile.
    NPS_DEVICE void load_keys(const Pool& pool, const SummedRows& summed, int64_t first,
                              int32_t count) const {
        const int32_t rows = length_of(summed.rows);
        const Ints keys = summed.idle, owners = keys[pool.room() / 2], ends = keys[pool.room()];
        reload(keys, indices + first, count);
        const planar::Chains on{count};
        on(keys).at_least(0).at_most((1 << summed.column_bits) - 1).plus(summed.first);
        if (rows == 1) return;
        reload(ends, indptr + summed.rows.begin + 1, rows);
        planar::Chain(ends, ends, rows)
            .plus(static_cast<int32_t>(-first))
            .at_least(0)
            .at_most(count);
        find_owners(owners, ends, rows, count, pool.places(), pool.spare()[0], pool.mask());
        on(owners).right(2).left(summed.column_bits);
        on(keys).plus(owners);
    }

    // How many of the pool's keys are no greater than keys[last].
    NPS_DEVICE static int32_t count_up_to(const Pool& pool, const Ints& keys, int32_t last) {
        order<Event::V_S>();
        const int32_t key = keys.GetValue(last);
        int32_t count = 0;
        for (int32_t past = pool.size(); count < past;) {
            const int32_t middle = (count + past) / 2;
            if (pool.keys().GetValue(middle) <= key) {
                count = middle + 1;
            } else {
                past = middle;
            }
        }
        order<Event::S_V>();
        return count;
    }
};

}  // namespace nps::vec::spgemm
