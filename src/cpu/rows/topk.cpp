// Marks each row's largest values by their order keys, and keeps the marked. Threads share whole
// rows.
#include <algorithm>
#include <utility>
#include <vector>

#include "kernels/common/fused/order_keys.h"
#include "src/cpu/rows/for_rows.h"
#include "src/primitives/fused/steps.h"

namespace nps {
namespace {

// Up to here, comparing all pairs costs less than the branches that a selection mispredicts.
constexpr int64_t longest_ranked = 40;

// No integer is as wide as a long double.
struct LongKeys {
    using Key = std::pair<bool, long double>;

    Key of(long double value) const { return is_nan(value) ? of_nan : Key{true, -value}; }
    bool is_above_threshold(Key key) const { return !of_nan.first || key < of_nan; }

    Key of_nan;
};

template <class Key>
void mark_by_rank(const Key* keys, int32_t size, int32_t k, uint8_t* kept) {
    int32_t below = 0;
    for (int32_t p = 0; p < size; ++p) {
        int32_t rank = 0;
        for (int32_t q = 0; q < size; ++q) rank += keys[q] < keys[p];
        below += kept[p] = rank < k;
    }
    if (below == k) return;
    Key last = keys[std::find(kept, kept + size, 1) - kept];
    for (int32_t p = 0; p < size; ++p) last = kept[p] ? std::max(last, keys[p]) : last;
    for (int32_t p = size - 1; below > k; --p) {
        const bool is_tied = keys[p] == last;
        kept[p] &= !is_tied;
        below -= is_tied;
    }
}

// Marks the k least of more than k keys, and of equal ones the first. `spare` is as long.
template <class Key>
void mark_least(const Key* keys, int64_t size, int64_t k, Key* spare, uint8_t* kept) {
    if (size <= longest_ranked) return mark_by_rank(keys, size, k, kept);
    std::copy(keys, keys + size, spare);
    if (k < size / 32) {
        std::partial_sort(spare, spare + k, spare + size);
    } else {
        std::nth_element(spare, spare + k - 1, spare + size);
    }
    const Key last = spare[k - 1];
    for (int64_t p = 0; p < size; ++p) kept[p] = keys[p] < last;
    for (int64_t p = 0, ties = std::count(spare, spare + k, last); ties > 0; ++p, --ties) {
        p = std::find(keys + p, keys + size, last) - keys;
        kept[p] = 1;
    }
}

template <class Value, class Keys>
void mark_largest(const Operand& matrix, int64_t k, Keys keys_of, Array& marks) {
    for_row_ranges(matrix.indptr, marks.size, 4, [&](const RowRange& range) {
        const Keys order = keys_of;
        std::vector<typename Keys::Key> room;
        range.for_each([&](int64_t, Segment row) {
            const int64_t size = row.end - row.begin;
            if (int64_t(room.size()) < 2 * size) room.resize(2 * size);
            auto* const keys = room.data();
            const Value* const values = matrix.data.in<Value>() + row.begin;
            uint8_t* const kept = marks.out<uint8_t>() + row.begin;
            int64_t candidates = 0;
            for (int64_t p = 0; p < size; ++p) {
                keys[p] = order.of(values[p]);
                candidates += kept[p] = order.is_above_threshold(keys[p]);
            }
            if (candidates > k) mark_least(keys, size, k, keys + size, kept);
        });
    });
}

}  // namespace

CompressedArrays target::topk(Device& device, const Operand& matrix, const Largest& wanted) {
    record_kernel("topk");
    const DType dtype = matrix.data.dtype;
    const bool has_threshold = wanted.threshold.size > 0;
    Array marks = device.allocate(matrix.data.size, DType::boolean);
    if (dtype == DType::longdouble) {
        const long double threshold = has_threshold ? *wanted.threshold.in<long double>() : 0;
        mark_largest<long double>(matrix, wanted.count, LongKeys{{has_threshold, -threshold}},
                                  marks);
    } else {
        with_word(dtype, [&](auto word) {
            using Word = NPS_TYPE(word);
            if constexpr (is_integer<Word>) {
                const Word threshold = has_threshold ? *wanted.threshold.in<Word>() : 0;
                const OrderKeys<Word> order(encoding_of(dtype), has_threshold, threshold);
                mark_largest<Word>(matrix, wanted.count, order, marks);
            }
        });
    }
    return target::keep_entries(device, matrix.indptr, matrix.indices, matrix.data, marks,
                                std::nullopt);
}

}  // namespace nps
