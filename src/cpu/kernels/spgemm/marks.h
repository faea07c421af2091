// How the cells of a dense row that hold something are found, in order.
#pragma once

#include "src/cpu/kernels/packing.h"

NPS_ISA_BEGIN

// A mark is a byte, not a bit, so that setting one does not wait for the store of its neighbour.
enum class Marks {
    none,   // the row's whole range is read
    cells,  // each cell has a mark
    words,  // so does each word of 64 such marks
};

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

// Anything, if no bit is set.
NPS_DEVICE int lowest_bit(uint64_t bits) {
#ifdef NPS_AVX2
    return _tzcnt_u64(bits);
#else
    return __builtin_ctzll(bits | uint64_t{1} << 63);
#endif
}

// Lists a word's bits a few at a time. Returns the new end of the list.
NPS_DEVICE uint32_t* list_few_bits(uint64_t bits, uint32_t base, uint32_t* end) {
    // Volatile, or the compiler spends more on joining these stores than they cost.
    volatile uint32_t* to = end;
    end += __builtin_popcountll(bits);
    do {
        for (int i = 0; i < 4; ++i, bits &= bits - 1) *to++ = base + lowest_bit(bits);
    } while (bits);
    return end;
}

// Likewise by table, at a cost that does not depend on their number.
NPS_DEVICE uint16_t* list_many_bits(uint64_t bits, uint16_t first, uint16_t* end) {
    auto base = first + Vector<uint16_t, 8>{};
    for (int at = 0; at < 64; at += 8, base += 8) {
        const uint8_t mask = bits >> at;
        store_vector(end, load_vector<8>(packing.short_lanes[mask]) + base);
        end += count_of(mask);
    }
    return end;
}

// Clears the marks of cells `first` through `last`, of which about `expected` are set, and hands
// them in order to move(numbers, count, number to add to each).
template <class Move>
NPS_DEVICE void take_marked_cells(Marks marks, uint8_t* cell_marks, uint8_t* word_marks,
                                  int64_t first, int64_t last, int64_t expected, Move move) {
    constexpr int limit = 512;
    uint32_t listed[limit + 64 + 4];
    uint32_t* end = listed;
    const auto list_word = [&](int64_t word, uint64_t bits) __attribute__((always_inline)) {
        end = list_few_bits(bits, word * 64, end);
        if (end - listed >= limit) move(listed, std::exchange(end, listed) - listed, 0);
    };
    if (marks == Marks::words) {
        for (int64_t top = first / 4096; top <= last / 4096; ++top) {
            for (uint64_t bits = take_marks(word_marks + top * 64); bits; bits &= bits - 1) {
                const int64_t word = top * 64 + __builtin_ctzll(bits);
                list_word(word, take_marks(cell_marks + word * 64));
            }
        }
    } else {
        const int64_t end_word = last / 64 + 1;
        const bool are_many = expected > 4 * (end_word - first / 64);
        for (int64_t word = first / 64; word < end_word; word += 64) {
            uint64_t bits[64];
            uint64_t occupied = 0;
            for (int64_t i = smaller<int64_t>(end_word - word, 64); i-- > 0;) {
                bits[i] = take_marks(cell_marks + (word + i) * 64);
                occupied = 2 * occupied + (bits[i] != 0);
            }
            uint16_t many[64 * 64 + 8];
            uint16_t* many_end = many;
            for (; occupied; occupied &= occupied - 1) {
                const int i = __builtin_ctzll(occupied);
                if (are_many) {
                    many_end = list_many_bits(bits[i], i * 64, many_end);
                } else {
                    list_word(word + i, bits[i]);
                }
            }
            if (are_many) move(many, many_end - many, word * 64);
        }
    }
    if (end > listed) move(listed, end - listed, 0);
}

struct MarkingChoice {
    Marks marks;
    int64_t cycles;
};

// The cheapest way to add `terms` and read out about `filled` of a range of `cells`. A group, which
// is what a row without marks is read by, has `cells_per_group`.
template <int cells_per_group>
NPS_DEVICE MarkingChoice choose_marks(int64_t terms, int64_t filled, int64_t cells) {
    constexpr int cycles_per_group = 6;
    const int64_t words = cells / 64 + 1;
    const int64_t moving = (cells_per_group == 1 ? cycles_per_group : 3) * smaller(filled, cells);
    const int64_t listing = smaller(12 * words + 2 * filled, 22 * words);
    const int64_t unmarked = 2 * terms + cycles_per_group * (cells / cells_per_group) + 30;
    const int64_t by_cell = 5 * terms / 2 + listing + moving + 50;
    const int64_t by_word =
        3 * terms + words / 4 + 2 * filled + 14 * smaller(filled, words) + moving + 80;
    if (unmarked <= smaller(by_cell, by_word)) return {Marks::none, unmarked};
    if (by_cell <= by_word) return {Marks::cells, by_cell};
    return {Marks::words, by_word};
}

NPS_ISA_END
