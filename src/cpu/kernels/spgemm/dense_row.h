// One row of the product as a dense array of sums. Reading it out in order sorts the row.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstring>
#include <memory>

#include "src/cpu/kernels/simd.h"
#include "src/cpu/kernels/spgemm/multiplier.h"
#include "src/cpu/memory.h"

NPS_ISA_BEGIN

// How the groups that hold something are found. A mark is a byte, not a bit, so that setting one
// does not wait for the store of its neighbour.
enum class Marks {
    none,    // every group in the row's range is read
    groups,  // each group has a mark
    words,   // so does each word of 64 such marks
};

template <class Sum>
NPS_DEVICE Sum negative_zero() {
    if constexpr (is_complex<Sum>) {
        return {-0.0, -0.0};
    } else {
        return Sum(-0.0);
    }
}

// Returns 64 marks as bits, and clears them.
NPS_DEVICE uint64_t take_marks(uint8_t* marks) {
    uint64_t bits = 0;
    for (int at = 0; at < 64; at += vector_bytes) {
        const auto bytes = load_vector(marks + at);
        store_vector(marks + at, Vector<uint8_t>{});
#ifdef NPS_AVX2
        bits |= uint64_t{static_cast<uint32_t>(_mm256_movemask_epi8(__m256i(bytes)))} << at;
#else
        // The product collects one bit of each byte in its top byte.
        const auto halves = Vector<uint64_t>(bytes) & 0x8040201008040201;
        for (int half = 0; half < 2; ++half)
            bits |= (halves[half] * 0x0101010101010101 >> 56) << (at + 8 * half);
#endif
    }
    return bits;
}

#ifdef NPS_AVX2

// For each mask of occupied lanes, those lanes in order; and the same as pairs of 32-bit halves.
struct PackingTables {
    uint8_t lanes[256][8] = {};
    alignas(32) int32_t halves[16][8] = {};

    constexpr PackingTables() {
        for (int mask = 0; mask < 256; ++mask) {
            for (int lane = 0, next = 0; lane < 8; ++lane)
                if (mask >> lane & 1) lanes[mask][next++] = lane;
        }
        for (int mask = 0; mask < 16; ++mask)
            for (int i = 0; i < 8; ++i) halves[mask][i] = 2 * lanes[mask][i / 2] + i % 2;
    }
};

inline constexpr PackingTables packing;

#endif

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
    static NPS_DEVICE int32_t origin_for(Marks marks, int32_t column) {
        return column & -(marks == Marks::none ? 1 : marks == Marks::groups ? lanes : 64 * lanes);
    }

    // The row's arrays, displaced so that they can be indexed by column and by group.
    struct View {
        Sum* sums;
        uint8_t* group_marks;
        uint8_t* word_marks;

        template <Marks marks>
        NPS_DEVICE void mark(uint64_t group) const {
            if constexpr (marks != Marks::none) group_marks[group] = 0xff;
            if constexpr (marks == Marks::words) word_marks[group / 64] = 0xff;
        }
    };

    NPS_DEVICE View view_from(uint32_t origin) const {
        return {displaced(sums_, origin), displaced(group_marks_, origin / lanes),
                displaced(word_marks_, origin / lanes / 64)};
    }

    // Column j goes to position j - origin.
    void add_terms(Marks marks, const int32_t* columns, const Sum* values, int count, int origin) {
        if (marks == Marks::none) return add_terms<Marks::none>(columns, values, count, origin);
        if (marks == Marks::groups) return add_terms<Marks::groups>(columns, values, count, origin);
        add_terms<Marks::words>(columns, values, count, origin);
    }

    template <Marks marks>
    NPS_DEVICE void add_terms(const int32_t* columns, const Sum* values, int64_t count,
                              int origin) {
        const View view = view_from(origin);
        for_each_unrolled(count, [&](int64_t i) {
            const uint64_t column = uint32_t(columns[i]);
            view.sums[column] = add(view.sums[column], values[i]);
            view.template mark<marks>(column / lanes);
        });
    }

    // Moves the entries of groups `first` through `last` to `out`, which has room for them.
    void drain(Marks marks, int64_t first, int64_t last, int origin, RowBuffer& out) {
        if (marks == Marks::none)
            return move_groups(last - first + 1, origin, out, [=](int64_t i) { return first + i; });

        constexpr int listed_limit = 512;
        uint32_t listed[listed_limit + 64 + 4];
        int count = 0;
        uint8_t* const group_marks = group_marks_;
        const auto move_listed = [&] {
            move_groups(count, origin, out, [&](int64_t i) { return listed[i]; });
            count = 0;
        };
        const auto list_word = [&](int64_t word) __attribute__((always_inline)) {
            uint64_t bits = take_marks(group_marks + word * 64);
            uint32_t* to = listed + count;
            count += __builtin_popcountll(bits);
            do {
                for (int i = 0; i < 4; ++i, bits &= bits - 1)
                    *to++ = word * 64 + __builtin_ctzll(bits | uint64_t{1} << 63);
            } while (bits);
            if (count >= listed_limit) move_listed();
        };
        if (marks == Marks::groups) {
            for (int64_t word = first / 64; word <= last / 64; ++word) list_word(word);
        } else {
            for (int64_t top = first / 4096; top <= last / 4096; ++top) {
                for (uint64_t bits = take_marks(word_marks_ + top * 64); bits; bits &= bits - 1)
                    list_word(top * 64 + __builtin_ctzll(bits));
            }
        }
        move_listed();
    }

    // For a row that outgrew the kind of marks it started with.
    void clear_marks(int64_t first, int64_t last) {
        std::memset(group_marks_ + first, 0, last - first + 1);
        std::memset(word_marks_ + first / 64, 0, last / 64 - first / 64 + 1);
    }

    // Moves out the sums of known columns. Zeros are not kept, so an empty position holds 0.
    NPS_DEVICE void take(const int32_t* columns, int64_t count, Sum* values) {
        Sum* const sums = sums_;
        for_each_unrolled(count, [&](int64_t i) {
            values[i] = std::exchange(sums[uint32_t(columns[i])], zero<Sum>());
        });
    }

  private:
    static constexpr int64_t word_columns = 64 * lanes;

    template <class T>
    static NPS_DEVICE T* displaced(T* array, uint64_t elements) {
        return reinterpret_cast<T*>(reinterpret_cast<uintptr_t>(array) - elements * sizeof(T));
    }

    static int64_t words_for(int64_t width) { return (width + word_columns - 1) / word_columns; }

    __attribute__((noinline)) void extend(int64_t width) {
        if (!memory_) {
            const int64_t words = words_for(columns_);
            const int64_t word_mark_bytes = words / 64 * 64 + 64;
            memory_ = allocate_host(words * 64 * (group_bytes + 1) + word_mark_bytes);
            sums_ = static_cast<Sum*>(memory_.get());
            group_marks_ = reinterpret_cast<uint8_t*>(sums_ + words * word_columns);
            word_marks_ = group_marks_ + words * 64;
            std::memset(word_marks_, 0, word_mark_bytes);
        }
        const int64_t end = words_for(width) * word_columns;
        std::fill(sums_ + prepared_, sums_ + end, Sum(empty_));
        std::memset(group_marks_ + prepared_ / lanes, 0, (end - prepared_) / lanes);
        prepared_ = end;
    }

    template <class Part>
    static NPS_DEVICE bool differs(Part sum, Part empty) {
        if constexpr (is_complex<Part>) {
            return differs(sum.real, empty.real) + differs(sum.imag, empty.imag) > 0;
        } else if constexpr (sizeof(Part) <= 8) {
            using Bits = std::conditional_t<sizeof(Part) == 4, uint32_t, uint64_t>;
            return bit_cast<Bits>(sum) != bit_cast<Bits>(empty);
        } else {
            return sum != 0 || std::signbit(sum) != std::signbit(empty);
        }
    }

    // Returns how many entries the group held.
    static NPS_DEVICE int move_group(Sum* group, Sum empty, int32_t column, int32_t* columns,
                                     Sum* values) {
#ifdef NPS_AVX2
        if constexpr (sizeof(Sum) <= 8) {
            using Bits = std::conditional_t<sizeof(Sum) == 4, int32_t, int64_t>;
            const auto empties = splat(bit_cast<Bits>(empty));
            const auto sums = load_vector(reinterpret_cast<Bits*>(group));
            store_vector(group, empties);
            const unsigned mask = lanes == 8 ? _mm256_movemask_ps(__m256(sums == empties)) ^ 0xff
                                             : _mm256_movemask_pd(__m256d(sums == empties)) ^ 0xf;
            const __m128i bytes = _mm_loadl_epi64((const __m128i*)packing.lanes[mask]);
            const __m256i occupied = _mm256_cvtepu8_epi32(bytes);
            const __m256i order =
                lanes == 8 ? occupied : __m256i(load_vector(packing.halves[mask]));
            store_vector(columns, Vector<int32_t>(occupied) + column);
            store_vector(values, _mm256_permutevar8x32_epi32(__m256i(sums), order));
            return __builtin_popcount(mask);
        }
#endif
        int count = 0;
        for (int lane = 0; lane < lanes; ++lane) {
            const Sum sum = group[lane];
            columns[count] = uint32_t(column) + lane;
            values[count] = sum;
            count += differs(sum, empty);
        }
        for (int lane = 0; lane < lanes; ++lane) group[lane] = empty;
        return count;
    }

    template <class GroupAt>
    NPS_DEVICE void move_groups(int64_t count, int origin, RowBuffer& out, GroupAt group_at) {
        Sum* const sums = sums_;
        const Sum empty = empty_;
        int32_t* const columns = out.columns;
        Sum* const values = out.values<Sum>();
        int64_t size = out.size;
        for (int64_t i = 0; i < count; ++i) {
            const int64_t position = int64_t{group_at(i)} * lanes;
            size += move_group(sums + position, empty, origin + position, columns + size,
                               values + size);
        }
        out.size = size;
    }

    const int64_t columns_;
    const Sum empty_;
    std::shared_ptr<void> memory_;
    Sum* sums_ = nullptr;
    uint8_t* group_marks_ = nullptr;
    uint8_t* word_marks_ = nullptr;
    int64_t prepared_ = 0;
};

struct MarkingChoice {
    Marks marks;
    int64_t cycles;
};

// The cheapest way to add `terms` and read out about `entries` from a range of `groups`.
NPS_DEVICE MarkingChoice choose_marks(int64_t terms, int64_t entries, int64_t groups) {
    const int64_t words = groups / 64 + 1;
    const int64_t moving = 5 * smaller(entries, groups);
    const int64_t unmarked = 3 * terms / 2 + 3 * groups + 30;
    const int64_t by_group = 2 * terms + 12 * words + moving + 50;
    const int64_t by_word = 5 * terms / 2 + words / 8 + 14 * smaller(entries, words) + moving + 80;
    if (unmarked <= smaller(by_group, by_word)) return {Marks::none, unmarked};
    if (by_group <= by_word) return {Marks::groups, by_group};
    return {Marks::words, by_word};
}

NPS_ISA_END
