// Stable sorts of one row. Each works from private copies or positions, so an edit by another
// thread can spoil the order but never an address.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <type_traits>
#include <utility>

#include "kernels/common/values/values.h"
#include "src/cpu/kernels/copy.h"
#include "src/cpu/kernels/sort_network.h"
#include "src/cpu/thread_pool.h"

NPS_ISA_BEGIN

constexpr int key_lanes = lanes_of<int32_t>;

// The longest row for which each method is the fastest.
constexpr int64_t longest_in_registers = 7;
constexpr int64_t longest_ranked = 8 * key_lanes;
constexpr int64_t longest_for_network = 1024;

// Compares every pair, without a loop or a branch. Returns whether anything moved.
template <int N, class Index, class Word>
NPS_DEVICE bool sort_exactly(Index* indices, Word* data) {
    Index keys[N];
    Word values[N];
    uint32_t ranks[N];
#pragma GCC unroll 8
    for (int i = 0; i < N; ++i) {
        keys[i] = indices[i];
        values[i] = data[i];
        ranks[i] = i;
    }
    uint32_t moved = 0;
#pragma GCC unroll 8
    for (int i = 0; i < N; ++i) {
#pragma GCC unroll 8
        for (int j = i + 1; j < N; ++j) {
            const bool inverted = keys[i] > keys[j];
            ranks[i] += inverted;
            ranks[j] -= inverted;
        }
        indices[ranks[i]] = keys[i];
        data[ranks[i]] = values[i];
        moved |= ranks[i] ^ i;
    }
    return moved != 0;
}

template <class Index, class Word>
NPS_DEVICE bool sort_in_registers(Index* indices, Word* data, int64_t n) {
    static_assert(longest_in_registers == 7);
    switch (n) {
        case 2:
            return sort_exactly<2>(indices, data);
        case 3:
            return sort_exactly<3>(indices, data);
        case 4:
            return sort_exactly<4>(indices, data);
        case 5:
            return sort_exactly<5>(indices, data);
        case 6:
            return sort_exactly<6>(indices, data);
        default:
            return sort_exactly<7>(indices, data);
    }
}

// For Vectors * key_lanes keys from `first` on, counts the smaller ones among all n.
template <int Vectors>
inline void count_smaller(const int32_t* keys, int64_t n, int64_t first, int32_t* ranks) {
    Vector<int32_t> mine[Vectors], smaller[Vectors] = {};
    for (int v = 0; v < Vectors; ++v) mine[v] = load_vector(keys + first + v * key_lanes);
    for (int64_t j = 0; j < n; ++j) {
        for (int v = 0; v < Vectors; ++v) smaller[v] -= mine[v] > keys[j];
    }
    for (int v = 0; v < Vectors; ++v) store_vector(ranks + first + v * key_lanes, smaller[v]);
}

template <class Index, class Word>
class RankSorter {
  public:
    // Copies the row, of which `readable` entries may be read. False if its keys span over 32 bits.
    bool take(const Index* indices, const Word* data, int64_t n, int64_t readable) {
        using Unsigned = std::make_unsigned_t<Index>;
        constexpr bool wide = sizeof(Index) > sizeof(int32_t);
        origin_ = wide ? indices[0] : 0;
        Unsigned overflow = 0;
        const auto take_key = [&](int64_t i) {
            const Unsigned offset = static_cast<Unsigned>(indices[i]) - origin_;
            keys_[i] = static_cast<int32_t>(offset);
            if constexpr (wide) overflow |= (offset + 0x80000000u) >> 32;
        };
        if (n + run > readable) {
            for (int64_t i = 0; i < n; ++i) take_key(i);
            std::copy_n(data, n, values_);
        } else {
            for (int64_t i = 0; i < n; i += run) {
                if constexpr (wide) {
                    for (int64_t k = 0; k < run; ++k) take_key(i + k);
                } else {
                    std::memcpy(keys_ + i, indices + i, run * sizeof(Index));
                }
                std::memcpy(values_ + i, data + i, run * sizeof(Word));
            }
        }
        // The end of int64's range must not pass for a neighbour of its start.
        if constexpr (wide) overflow |= (origin_ + (Unsigned{1} << 62)) >> 63;
        return overflow == 0;
    }

    // Writes the row back in order, and returns whether anything moved.
    bool put_sorted(Index* indices, Word* data, int64_t n) {
        rank(n);
        int64_t rank_sum = 0, moved = 0;
        for (int64_t i = 0; i < n; ++i) {
            const int64_t to = ranks_[i];
            put(i, to, indices, data);
            rank_sum += to;
            moved |= to ^ i;
        }
        if (2 * rank_sum != n * (n - 1)) put_with_ties(indices, data, n);
        return moved != 0;
    }

  private:
    static constexpr int64_t run = 8;

    void rank(int64_t n) {
        if (n <= 8) return count_smaller<8 / key_lanes>(keys_, n, 0, ranks_);
        int64_t first = 0;
        for (; n - first > 2 * key_lanes; first += 4 * key_lanes) {
            count_smaller<4>(keys_, n, first, ranks_);
        }
        if (first < n) count_smaller<2>(keys_, n, first, ranks_);
    }

    void put(int64_t from, int64_t to, Index* indices, Word* data) const {
        const auto origin = sizeof(Index) > sizeof(int32_t) ? origin_ : 0;
        indices[to] = static_cast<Index>(origin + keys_[from]);
        data[to] = values_[from];
    }

    // Equal keys share a rank, and take the places from it on in their stored order.
    void put_with_ties(Index* indices, Word* data, int64_t n) const {
        uint8_t taken[longest_ranked] = {};
        for (int64_t i = 0; i < n; ++i) put(i, ranks_[i] + taken[ranks_[i]]++, indices, data);
    }

    alignas(vector_bytes) int32_t keys_[longest_ranked] = {};
    alignas(vector_bytes) int32_t ranks_[longest_ranked];
    alignas(vector_bytes) Word values_[longest_ranked];
    std::make_unsigned_t<Index> origin_;
};

inline int bits_to_hold(uint64_t value) { return value == 0 ? 0 : 64 - __builtin_clzll(value); }

// Sorts words that hold an index's distance from the first, and below that its position. False,
// with nothing changed, if the distances do not fit.
template <class Index, class Word>
bool sort_by_network(Index* indices, Word* data, int n) {
    alignas(vector_bytes) int32_t keys[longest_for_network];
    Word values[longest_for_network];
    const Index origin = indices[0];
    const int bits = bits_to_hold(n - 1);
    Index lost = 0;
    for (int i = 0; i < n; ++i) {
        const Index index = indices[i], distance = subtract(index, origin);
        keys[i] = static_cast<int32_t>(static_cast<uint32_t>(distance) << bits | i);
        lost |= ((keys[i] >> bits) ^ distance) | ((index < origin) != (distance < 0));
    }
    if (lost) return false;
    copy_bytes(values, data, n * sizeof(Word));
    sort_keys(keys, n);
    for (int i = 0; i < n; ++i) {
        indices[i] = origin + (keys[i] >> bits);
        data[i] = values[keys[i] & ((1 << bits) - 1)];
    }
    return true;
}

// Calls step(i) for each i below n, and looks out for Ctrl-C along a huge row.
template <class Step>
NPS_DEVICE void for_each_entry(int64_t n, Step step) {
    constexpr int64_t block = 1 << 18;
    for (int64_t begin = 0; begin < n; begin += block) {
        if (begin > 0) check_interrupt();
        const int64_t end = std::min(n, begin + block);
        for (int64_t i = begin; i < end; ++i) step(i);
    }
}

// Sorts by bits [shift, shift + bits), lowest digit first; the two buffers may change places.
template <class Count>
void radix_passes(uint64_t*& records, uint64_t*& spare, int64_t n, int shift, int bits) {
    constexpr int widest_digit = 11;
    const int most = std::clamp(bits_to_hold(n), 4, widest_digit);
    const int passes = (bits + most - 1) / most, digit = (bits + passes - 1) / passes;
    const uint64_t mask = (uint64_t{1} << digit) - 1;
    Count next[1 << widest_digit];
    for (int pass = 0; pass < passes; ++pass, shift += digit) {
        const uint64_t* const from = records;
        uint64_t* const to = spare;
        std::fill_n(next, mask + 1, 0);
        for_each_entry(n, [&](int64_t i) { ++next[from[i] >> shift & mask]; });
        Count sum = 0;
        for (uint64_t d = 0; d <= mask; ++d) sum += std::exchange(next[d], sum);
        for_each_entry(n, [&](int64_t i) {
            const uint64_t record = from[i];
            to[next[record >> shift & mask]++] = record;
        });
        std::swap(records, spare);
    }
}

// A record is a position under as many bits of its key as fit; wider keys take several rounds.
// Each buffer has room for n records and for n values. Returns the mask of a record's position.
template <class Index>
uint64_t order_by_radix(const Index* indices, int64_t n, uint64_t*& records, uint64_t*& spare) {
    Index least = indices[0], greatest = least;
    for (int64_t i = 0; i < n; ++i) {
        least = std::min(least, indices[i]);
        greatest = std::max(greatest, indices[i]);
    }
    const uint64_t origin = least;
    const int key_bits = std::max(bits_to_hold(static_cast<uint64_t>(greatest) - origin), 1);
    const int position_bits = bits_to_hold(n - 1), room = 64 - position_bits;
    const uint64_t position_mask = (uint64_t{1} << position_bits) - 1;
    for (int done = 0; done < key_bits; done += room) {
        uint64_t* const to = records;
        const auto record_of = [=](uint64_t position) {
            const uint64_t key = static_cast<uint64_t>(indices[position]) - origin;
            return key >> done << position_bits | position;
        };
        if (done == 0) {
            for_each_entry(n, [&](int64_t i) { to[i] = record_of(i); });
        } else {
            for_each_entry(n, [&](int64_t i) { to[i] = record_of(to[i] & position_mask); });
        }
        radix_passes<Index>(records, spare, n, position_bits, std::min(room, key_bits - done));
    }
    return position_mask;
}

// The row is written only at the end, in one sweep, so an interrupt leaves it as it was.
template <class Index, class Word>
void radix_sort(Index* indices, Word* data, int64_t n, uint64_t* records, uint64_t* spare) {
    const uint64_t position_mask = order_by_radix(indices, n, records, spare);
    for_each_entry(n, [=](int64_t i) {
        const uint64_t position = records[i] & position_mask;
        std::memcpy(reinterpret_cast<Word*>(spare) + i, data + position, sizeof(Word));
        records[i] = indices[position];
    });
    for (int64_t i = 0; i < n; ++i) indices[i] = static_cast<Index>(records[i]);
    copy_bytes(data, spare, n * sizeof(Word));
}

NPS_ISA_END
