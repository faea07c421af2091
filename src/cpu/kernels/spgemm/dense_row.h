// One row of the product as a dense array of sums. Reading it out in order sorts the row.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstring>
#include <memory>

#include "src/cpu/kernels/spgemm/marks.h"
#include "src/cpu/kernels/spgemm/multiplier.h"
#include "src/cpu/memory.h"

NPS_ISA_BEGIN

template <class Sum>
NPS_DEVICE Sum negative_zero() {
    if constexpr (is_complex<Sum>) {
        return {-0.0, -0.0};
    } else {
        return Sum(-0.0);
    }
}

// Arrays of sums and marks, placed so that they can be indexed by column and by cell.
template <class Sum>
struct DenseView {
    Sum* sums;
    uint8_t* cell_marks = nullptr;
    uint8_t* word_marks = nullptr;

    template <Marks marks>
    NPS_DEVICE void mark(uint64_t cell) const {
        if constexpr (marks != Marks::none) cell_marks[cell] = 0xff;
        if constexpr (marks == Marks::words) word_marks[cell / 64] = 0xff;
    }

    template <Marks marks>
    NPS_DEVICE void add_terms(const int32_t* columns, const Sum* values, int64_t count) const {
        const DenseView view = *this;
        for_each_position(columns, count,
                          [&](uint64_t column, int64_t i) __attribute__((always_inline)) {
                              view.sums[column] = add(view.sums[column], values[i]);
                              view.template mark<marks>(column);
                          });
    }
};

// A cell is what one mark stands for: a column, or where B is grouped a group of `lanes` columns.
template <class Sum>
class DenseRow {
  public:
    static constexpr int lanes = group_bytes / sizeof(Sum);

    // A sum of terms is never -0.0, so where zeros are kept that value means "no entry".
    DenseRow(int64_t columns, bool keep_zeros)
        : columns_(columns), empty_(keep_zeros ? negative_zero<Sum>() : zero<Sum>()) {}

    // Memory is set up only as far as rows reach, which for a banded matrix is not far.
    NPS_DEVICE void prepare(int64_t width) {
        if (width > prepared_) extend(width);
    }

    // The greatest origin up to `column` that leaves the boundaries between marks where they are.
    template <int cell>
    static NPS_DEVICE int32_t origin_for(Marks marks, int32_t column) {
        return column & -(marks == Marks::words ? 64 * cell : cell);
    }

    // Column j goes to position j - origin.
    template <int cell>
    NPS_DEVICE DenseView<Sum> view_from(uint32_t origin) const {
        return {displaced(sums_, origin), displaced(cell_marks_, origin / cell),
                displaced(word_marks_, origin / cell / 64)};
    }

    __attribute__((noinline)) void add_terms(Marks marks, const int32_t* columns, const Sum* values,
                                             int count, int origin) {
        const DenseView<Sum> view = view_from<1>(origin);
        if (marks == Marks::none)
            return view.template add_terms<Marks::none>(columns, values, count);
        if (marks == Marks::cells)
            return view.template add_terms<Marks::cells>(columns, values, count);
        view.template add_terms<Marks::words>(columns, values, count);
    }

    // Moves the entries at positions `first` through `last`, in about `expected` cells, to `out`,
    // which has room for them. Only a cell that is a column can yield a zero that is not kept.
    template <int cell>
    __attribute__((noinline)) void drain(Marks marks, int64_t first, int64_t last, int64_t expected,
                                         int origin, RowBuffer& out) {
        if (marks == Marks::none) {
            return move_groups(last / lanes - first / lanes + 1, origin, out,
                               [=](int64_t i) { return first / lanes + i; });
        }
        const auto move = [&](const auto* listed, int count, int64_t base) {
            if constexpr (cell == lanes) {
                move_groups(count, origin, out, [=](int64_t i) { return base + listed[i]; });
            } else {
                move_columns(listed, count, base, origin, out);
            }
        };
        take_marked_cells(marks, cell_marks_, word_marks_, first / cell, last / cell, expected,
                          move);
    }

    // For a row that outgrew the kind of marks it started with.
    void clear_marks(int64_t first, int64_t last) {
        std::memset(cell_marks_ + first, 0, last - first + 1);
        std::memset(word_marks_ + first / 64, 0, last / 64 - first / 64 + 1);
    }

    // Moves out the sums of known columns. Zeros are not kept, so an empty position holds 0.
    NPS_DEVICE void take(const int32_t* columns, int64_t count, Sum* values) {
        Sum* const sums = sums_;
        for_each_position(columns, count,
                          [&](uint64_t column, int64_t i) __attribute__((always_inline)) {
                              values[i] = std::exchange(sums[column], zero<Sum>());
                          });
    }

    // Likewise, but appends to `out` the entries that are not zero.
    void take_nonzeros(const int32_t* columns, int64_t count, RowBuffer& out) {
        out.reserve(out.size + count);
        int32_t* const to_columns = out.columns;
        Sum* const values = out.values<Sum>();
        Sum* const sums = sums_;
        int64_t size = out.size;
        for (int64_t i = 0; i < count; ++i) {
            const Sum sum = std::exchange(sums[uint32_t(columns[i])], zero<Sum>());
            to_columns[size] = columns[i];
            values[size] = sum;
            size += differs(sum, zero<Sum>());
        }
        out.size = size;
    }

  private:
    using Bits = std::conditional_t<sizeof(Sum) == 4, int32_t, int64_t>;

    template <class T>
    static NPS_DEVICE T* displaced(T* array, uint64_t elements) {
        return reinterpret_cast<T*>(reinterpret_cast<uintptr_t>(array) - elements * sizeof(T));
    }

    static int64_t words_for(int64_t width) { return (width + 63) / 64; }

    __attribute__((noinline)) void extend(int64_t width) {
        if (!memory_) {
            const int64_t words = words_for(columns_);
            const int64_t word_mark_bytes = words / 64 * 64 + 64;
            memory_ = allocate_host(words * 64 * (sizeof(Sum) + 1) + word_mark_bytes);
            sums_ = static_cast<Sum*>(memory_.get());
            cell_marks_ = reinterpret_cast<uint8_t*>(sums_ + words * 64);
            word_marks_ = cell_marks_ + words * 64;
            std::memset(word_marks_, 0, word_mark_bytes);
        }
        const int64_t end = words_for(width) * 64;
        std::fill(sums_ + prepared_, sums_ + end, Sum(empty_));
        std::memset(cell_marks_ + prepared_, 0, end - prepared_);
        prepared_ = end;
    }

    template <class Part>
    static NPS_DEVICE bool differs(Part sum, Part empty) {
        if constexpr (is_complex<Part>) {
            return differs(sum.real, empty.real) + differs(sum.imag, empty.imag) > 0;
        } else if constexpr (sizeof(Part) <= 8) {
            using Word = std::conditional_t<sizeof(Part) == 4, uint32_t, uint64_t>;
            return bit_cast<Word>(sum) != bit_cast<Word>(empty);
        } else {
            return sum != 0 || std::signbit(sum) != std::signbit(empty);
        }
    }

    // A bit for each of the group's entries.
    static NPS_DEVICE unsigned occupied_lanes(const Sum* group, Sum empty) {
#ifdef NPS_AVX2
        if constexpr (sizeof(Sum) <= 8) {
            const auto are_empty =
                load_vector(reinterpret_cast<const Bits*>(group)) == bit_cast<Bits>(empty);
            return lanes == 8 ? _mm256_movemask_ps(__m256(are_empty)) ^ 0xff
                              : _mm256_movemask_pd(__m256d(are_empty)) ^ 0xf;
        }
#endif
        unsigned mask = 0;
        for (int lane = 0; lane < lanes; ++lane) mask |= differs(group[lane], empty) << lane;
        return mask;
    }

    static NPS_DEVICE void move_group(Sum* group, unsigned mask, Sum empty, int32_t column,
                                      int32_t* columns, Sum* values) {
        constexpr int width = std::clamp(lanes, 4, lanes_of<int32_t>);
        for (int i = 0; i < lanes; i += width)
            store_vector(columns + i, load_vector<width>(packing.lanes[mask] + i) + column);
#ifdef NPS_AVX2
        if constexpr (sizeof(Sum) <= 8) {
            const int32_t* const order = lanes == 8 ? packing.lanes[mask] : packing.halves[mask];
            store_vector(values, pick_lanes(reinterpret_cast<int32_t*>(group), order));
            return store_vector(group, splat(bit_cast<Bits>(empty)));
        }
#endif
        for (int i = 0; i < lanes; ++i) values[i] = group[packing.lanes[mask][i]];
        for (int lane = 0; lane < lanes; ++lane) group[lane] = empty;
    }

    // The masks are found first, so that no store's address waits for a comparison.
    template <class GroupAt>
    __attribute__((noinline)) void move_groups(int64_t count, int origin, RowBuffer& out,
                                               GroupAt group_at) {
        constexpr int together = 4;
        Sum* const sums = sums_;
        const Sum empty = empty_;
        int32_t* const columns = out.columns;
        Sum* const values = out.values<Sum>();
        int64_t size = out.size;
        const auto move = [&](int64_t first, auto groups) __attribute__((always_inline)) {
            int64_t positions[groups()];
            unsigned masks[groups()], any = 0;
            for (int k = 0; k < groups(); ++k) {
                positions[k] = int64_t{group_at(first + k)} * lanes;
                any |= masks[k] = occupied_lanes(sums + positions[k], empty);
            }
            if (!any) return;
            for (int k = 0; k < groups(); ++k) {
                move_group(sums + positions[k], masks[k], empty, origin + positions[k],
                           columns + size, values + size);
                size += count_of(masks[k]);
            }
        };
        int64_t i = 0;
        for (; i + together <= count; i += together)
            move(i, std::integral_constant<int, together>());
        for (; i < count; ++i) move(i, std::integral_constant<int, 1>());
        out.size = size;
    }

    template <class Position>
    __attribute__((noinline)) void move_columns(const Position* listed, int count, int64_t base,
                                                int origin, RowBuffer& out) {
        Sum* const sums = sums_ + base;
        const Sum empty = empty_;
        int32_t* __restrict const columns = out.columns + out.size;
        Sum* const values = out.values<Sum>() + out.size;
        for (int i = 0; i < count; ++i) columns[i] = uint32_t(origin + base) + listed[i];
        for_each_position(listed, count,
                          [&](uint64_t position, int64_t i) __attribute__((always_inline)) {
                              values[i] = std::exchange(sums[position], empty);
                          });
        out.size += count;
    }

    const int64_t columns_;
    const Sum empty_;
    std::shared_ptr<void> memory_;
    Sum* sums_ = nullptr;
    uint8_t* cell_marks_ = nullptr;
    uint8_t* word_marks_ = nullptr;
    int64_t prepared_ = 0;
};

NPS_ISA_END
