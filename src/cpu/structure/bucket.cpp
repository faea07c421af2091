// Keys that arrive near one another, as in a mesh, are sorted in one step, and so is a result that
// the cache holds. Other keys would miss the cache at every entry, so they first go to coarse bins,
// each of which then sorts in cache.

#include <algorithm>
#include <atomic>
#include <bitset>

#include "src/cpu/kernels/csr.h"
#include "src/cpu/memory.h"
#include "src/cpu/structure/counting_sort.h"
#include "src/primitives/structure/launch.h"

namespace nps {
namespace {

constexpr int64_t steps_per_entry = 2;
constexpr int64_t entries_per_bin = 1 << 14;
constexpr int64_t most_bins = 1 << 10;
constexpr int widest_shift = 16;

// Below either of these, the places that the one-step sort is writing to stay in cache.
constexpr int64_t fewest_scattered_keys = 1 << 12;
constexpr int64_t fewest_scattered_entries = 1 << 16;

bool fits_cache(const Result& out) {
    return int64_t(out.indptr.bytes() + out.indices.bytes() + out.data.bytes()) <= cached_bytes;
}

// Looks at a few stretches of keys, and counts the groups of neighbouring keys that each touches.
template <class Index>
bool is_scattered(const KeyedEntries<Index>& entries) {
    constexpr int64_t stretches = 8, length = 512, neighbours = 8;
    if (entries.count < fewest_scattered_entries || entries.key_limit < fewest_scattered_keys) {
        return false;
    }
    int64_t groups = 0;
    for (int64_t k = 0; k < stretches; ++k) {
        const Index* const keys = entries.keys + entries.count / (2 * stretches) * (2 * k + 1);
        std::bitset<1 << 12> seen;
        for (int64_t i = 0; i < length; ++i) {
            seen[static_cast<uint64_t>(keys[i] / neighbours) * 0x9e3779b97f4a7c15 >> 52] = true;
        }
        groups += seen.count();
    }
    return 3 * groups > stretches * length;
}

template <class Index, class Word>
struct Staged {
    Word value;
    Index index;
    uint16_t low_key;
};

template <class Index, class Word>
void stage(const Index* keys, const Index* indices, const Word* values, int64_t n, int64_t low_bits,
           const Index* to, Staged<Index, Word>* staged) {
    for (int64_t k = 0; k < n; ++k) {
        staged[to[k]] = {values[k], indices[k], static_cast<uint16_t>(keys[k] & low_bits)};
    }
}

template <class Index, class T>
void scatter(const T* from, int64_t n, const Index* to, T* out) {
#pragma GCC unroll 4
    for (int64_t k = 0; k < n; ++k) out[to[k]] = from[k];
}

// `next` has a slot for each of the bin's `keys`; `indptr` starts at the first of them.
template <class Index, class Word>
void sort_bin(const Staged<Index, Word>* staged, Segment span, int64_t keys, Index* next,
              Index* indptr, Index* indices, Word* data) {
    std::fill_n(next, keys, 0);
    for (int64_t p = span.begin; p < span.end; ++p) {
        if (staged[p].low_key >= keys) raise_if(Fault::bad_index);
        ++next[staged[p].low_key];
        __builtin_prefetch(indices + p, 1);
        __builtin_prefetch(data + p, 1);
    }
    Index sum = static_cast<Index>(span.begin);
    for (int64_t k = 0; k < keys; ++k) sum += std::exchange(next[k], indptr[k] = sum);
    for (int64_t p = span.begin; p < span.end; ++p) {
        const Index to = next[staged[p].low_key]++;
        indices[to] = staged[p].index;
        data[to] = staged[p].value;
    }
}

template <class Index, class Word>
void sort_in_two_steps(Device& device, const KeyedEntries<Index>& entries, const Word* values,
                       int workers, Result& out) {
    const int64_t wanted = std::clamp<int64_t>(entries.count / entries_per_bin, workers,
                                               std::max<int64_t>(most_bins, workers));
    int shift = 0;
    while (shift < widest_shift && entries.key_limit >> shift > wanted) ++shift;
    const int64_t width = int64_t{1} << shift, bins = (entries.key_limit + width - 1) / width;

    using Record = Staged<Index, Word>;
    Array storage = device.allocate(checked_product(entries.count, sizeof(Record)), DType::uint8);
    Record* const staged = storage.out<Record>();
    std::vector<Index> starts(bins + 1);
    CountingSort<Index>(device, entries, bins, shift, workers, starts.data())
        .place([=](int64_t to) { __builtin_prefetch(staged + to, 1); },
               [&](Segment span, const Index* indices, const Index* to) {
                   stage(entries.keys + span.begin, indices, values + span.begin,
                         span.end - span.begin, width - 1, to, staged);
               });

    Array counters = device.allocate(workers * width, out.indptr.dtype);
    Index* const indptr = out.indptr.out<Index>();
    parallel_chunks(bins, workers, [&](int64_t bin, int worker) {
        sort_bin(staged, {starts[bin], starts[bin + 1]},
                 std::min(width, entries.key_limit - bin * width),
                 counters.out<Index>() + worker * width, indptr + bin * width,
                 out.indices.out<Index>(), out.data.out<Word>());
    });
    indptr[entries.key_limit] = static_cast<Index>(entries.count);
}

template <class Index, class Word>
void sort_in_one_step(Device& device, const KeyedEntries<Index>& entries, const Word* values,
                      int workers, Result& out) {
    // Each part has a counter for every key, and together they must not dwarf the result.
    const int64_t affordable = 1 + 8 * entries.count / (entries.key_limit + 1);
    const int parts = static_cast<int>(std::min<int64_t>(workers, affordable));
    Index* const indices = out.indices.out<Index>();
    Word* const data = out.data.out<Word>();
    CountingSort<Index> sort(device, entries, entries.key_limit, 0, parts, out.indptr.out<Index>());
    if (fits_cache(out)) return sort.place_at_once(values, indices, data);
    sort.place(
        [=](int64_t to) {
            __builtin_prefetch(indices + to, 1);
            __builtin_prefetch(data + to, 1);
        },
        [=](Segment span, const Index* carried, const Index* to) {
            scatter(carried, span.end - span.begin, to, indices);
            scatter(values + span.begin, span.end - span.begin, to, data);
        });
}

template <class Index>
bool keys_rise(const Index* keys, int64_t count) {
    constexpr int64_t block = 1024;
    std::atomic<bool> rises{true};
    parallel_ranges(count - 1, [&](int64_t begin, int64_t end) {
        for (int64_t first = begin; first < end && rises; first += block) {
            const int64_t last = std::min(first + block, end);
            Index falls = 0;
            for (int64_t p = first; p < last; ++p) falls |= keys[p] > keys[p + 1];
            if (falls) rises = false;
        }
    });
    return rises;
}

template <class Index, class Word>
void copy_in_order(Device&, const KeyedEntries<Index>& entries, const Word* values, int,
                   Result& out) {
    const Index* const keys = entries.keys;
    const int64_t count = entries.count;
    if (count > 0 && (keys[0] < 0 || keys[count - 1] >= entries.key_limit))
        raise_if(Fault::bad_index);
    Index* const indptr = out.indptr.out<Index>();
    parallel_ranges({entries.key_limit + 1, count}, [=](int64_t begin, int64_t end) {
        int64_t p = first_at_least(keys, {0, count}, begin);
        for (int64_t key = begin; key < end; ++key) {
            while (p < count && keys[p] < key) ++p;
            indptr[key] = static_cast<Index>(p);
        }
    });
    parallel_ranges(count, [&](int64_t begin, int64_t end) {
        write_out(out.indices, begin, entries.indices + begin, end - begin);
        write_out(out.data, begin, values + begin, end - begin);
    });
}

// `carried` holds each entry's index or, when `by_row`, an indptr.
CompressedArrays group(Device& device, const Array& given_keys, const Array& given_carried,
                       bool by_row, const Array& data, int64_t key_limit) {
    check_row_count(key_limit);
    record_kernel(by_row ? "transpose" : "bucket");
    const int64_t rows = by_row ? given_carried.size - 1 : 0;
    const DType dtype = index_dtype_for(wider_index(given_keys.dtype, given_carried.dtype),
                                        std::max(data.size, rows - 1));
    const Array keys = as_index(device, given_keys, dtype);
    const Array carried = as_index(device, given_carried, dtype);
    Result out(device, key_limit, data.size, dtype, data.dtype);
    const int workers = workers_for(data.size * steps_per_entry + rows);
    with_index_and_word(dtype, data.dtype, [&](auto index, auto word) {
        using Index = NPS_TYPE(index);
        using Word = NPS_TYPE(word);
        const KeyedEntries<Index> entries{keys.in<Index>(),
                                          data.size,
                                          key_limit,
                                          by_row ? nullptr : carried.in<Index>(),
                                          by_row ? carried.in<Index>() : nullptr,
                                          rows};
        auto sort = !fits_cache(out) && is_scattered(entries) ? sort_in_two_steps<Index, Word>
                                                              : sort_in_one_step<Index, Word>;
        if (!by_row && keys_rise(entries.keys, entries.count)) sort = copy_in_order<Index, Word>;
        sort(device, entries, data.in<Word>(), workers, out);
    });
    return std::move(out).arrays();
}

}  // namespace

CompressedArrays target::bucket(Device& device, const Array& keys, const Array& indices,
                                const Array& data, int64_t rows) {
    return group(device, keys, indices, false, data, rows);
}

CompressedArrays target::transpose(Device& device, const Array& indptr, const Array& indices,
                                   const Array& data, int64_t columns) {
    return group(device, indices, indptr, true, data, columns);
}

}  // namespace nps
