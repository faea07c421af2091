// Drops entries. The first pass leaves a bit for each, and the second visits only the bits that are
// set, so neither has a branch that depends on the values or a loop over rows. An offset in indptr
// becomes the number of bits set before it.

#include <algorithm>
#include <cstring>

#include "src/primitives/structure/launch.h"

namespace nps {
namespace {

constexpr int64_t word_bits = 64;

// The baseline of x86-64 has no instruction for it, and the library's function is slow.
int count_bits(uint64_t word) {
    word -= word >> 1 & 0x5555555555555555;
    word = (word & 0x3333333333333333) + (word >> 2 & 0x3333333333333333);
    return ((word + (word >> 4)) & 0x0f0f0f0f0f0f0f0f) * 0x0101010101010101 >> 56;
}

template <class T>
uint64_t non_zero_bits(const T* values, int64_t count) {
    uint8_t flags[word_bits] = {};
    for (int64_t k = 0; k < count; ++k) flags[k] = !is_zero(values[k]);
    uint64_t bits = 0;
    for (int k = 0; k < word_bits; k += 8) {
        uint64_t eight;
        std::memcpy(&eight, flags + k, sizeof eight);
        bits |= (eight * 0x0102040810204080 >> 56) << k;
    }
    return bits;
}

template <class Index, class Word>
void gather(const uint64_t* bits, Segment words, const Index* indices, const Word* data,
            Index* __restrict to_indices, Word* __restrict to_data) {
    for (int64_t w = words.begin; w < words.end; ++w) {
        const int64_t first = w * word_bits;
        if (~bits[w] == 0) {
            to_indices = std::copy_n(indices + first, word_bits, to_indices);
            to_data = std::copy_n(data + first, word_bits, to_data);
            continue;
        }
        for (uint64_t left = bits[w]; left; left &= left - 1) {
            const int64_t p = first + __builtin_ctzll(left);
            *to_indices++ = indices[p];
            *to_data++ = data[p];
        }
    }
}

template <class Index>
void renumber(const Index* indptr, Segment rows, int64_t entries, const uint64_t* bits,
              const int64_t* before, Index* out) {
    for (int64_t i = rows.begin; i < rows.end; ++i) {
        const Segment row = load_segment<Index>(indptr, i);
        if (!within(row, entries)) raise_if(Fault::bad_indptr);
        const uint64_t w = uint64_t(row.end) / word_bits, k = uint64_t(row.end) % word_bits;
        out[i + 1] = static_cast<Index>(before[w] + count_bits(bits[w] & ((uint64_t{1} << k) - 1)));
    }
}

}  // namespace

CompressedArrays target::keep_entries(Device& device, const Array& indptr, const Array& indices,
                                      const Array& data, const std::optional<Array>& mask,
                                      std::optional<int64_t>) {
    record_kernel("keep_entries");
    const int64_t rows = indptr.size - 1, entries = data.size, words = entries / word_bits + 1;
    if (device.read(indptr, 0) != 0 || device.read(indptr, rows) != entries)
        raise_if(Fault::bad_indptr);
    Array marks = device.allocate(words, DType::uint64);
    Array counts = device.allocate(words, DType::int64);
    uint64_t* const bits = marks.out<uint64_t>();
    const Array& tested = mask ? *mask : data;
    parallel_ranges({words, mask ? entries / 4 : entries}, [&](int64_t begin, int64_t end) {
        with_ring(mask ? DType::uint8 : data.dtype, [&](auto value) {
            for (int64_t w = begin; w < end; ++w) {
                const auto* const values = tested.in<NPS_TYPE(value)>() + w * word_bits;
                bits[w] = w < words - 1 ? non_zero_bits(values, word_bits)
                                        : non_zero_bits(values, entries % word_bits);
                counts.out<int64_t>()[w] = count_bits(bits[w]);
            }
        });
    });

    const Offsets rooms = size_output(device, counts, DType::int64);
    const int64_t* const before = rooms.indptr.in<int64_t>();
    Result out(device, rows, rooms.total, indptr.dtype, data.dtype);
    with_index_and_word(indptr.dtype, data.dtype, [&](auto index, auto word) {
        using Index = NPS_TYPE(index);
        using Word = NPS_TYPE(word);
        parallel_ranges({words, words + 2 * rooms.total}, [&](int64_t begin, int64_t end) {
            gather(bits, {begin, end}, indices.in<Index>(), data.in<Word>(),
                   out.indices.out<Index>() + before[begin], out.data.out<Word>() + before[begin]);
        });
    });
    with_index(indptr.dtype, [&](auto index) {
        using Index = NPS_TYPE(index);
        *out.indptr.out<Index>() = 0;
        parallel_ranges({rows, 4 * rows}, [&](int64_t begin, int64_t end) {
            renumber(indptr.in<Index>(), {begin, end}, entries, bits, before,
                     out.indptr.out<Index>());
        });
    });
    return std::move(out).arrays();
}

}  // namespace nps
