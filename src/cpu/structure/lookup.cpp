// Finds single elements in rows of any order, and reads no other row. A row that is not known to be
// canonical is scanned whole, and its indices are checked on the way. Threads share the elements.

#include <algorithm>
#include <atomic>

#include "kernels/common/structure/tile.h"
#include "src/backend/registry.h"
#include "src/primitives/structure/launch.h"

namespace nps {
namespace {

constexpr int64_t steps_per_element = 12;
constexpr int32_t short_row = 16;
// Sorting a matrix costs about as much as scanning it this many times.
constexpr int64_t scans_per_sort = 16;

struct Matches {
    int64_t count;
    int64_t position;  // of the only one
    Segment row;
};

template <class Index>
struct Rows {
    Rows(const Array& indptr, const Array& indices, int64_t columns, bool is_canonical)
        : indptr(indptr.in<Index>()),
          indices(indices.in<Index>()),
          count(indptr.size - 1),
          entries(indices.size),
          columns(columns),
          is_canonical(is_canonical) {}

    NPS_DEVICE Segment segment(int64_t row) const {
        if (!within(row, count)) raise_if(Fault::bad_selection);
        const Segment found = load_segment<Index>(indptr, row);
        if (!within(found, entries) || (row > 0 && indptr[row - 1] > found.begin))
            raise_if(Fault::bad_indptr);
        return found;
    }

    NPS_DEVICE Matches find(int64_t row, int64_t column) const {
        const Segment in = segment(row);
        if (is_canonical && in.end - in.begin > short_row) {
            const int64_t p = first_at_least<Index>(indices, in, column);
            return {p < in.end && indices[p] == column, p, in};
        }
        if constexpr (sizeof(Index) == 4) {
            if (in.end - in.begin <= short_row && in.begin + short_row <= entries)
                return find_in_short(in, column);
        }
        uint64_t matches = 0, positions = 0;
        for (int64_t p = in.begin; p < in.end; ++p) {
            const int64_t index = indices[p];
            if (__builtin_expect(!within(index, columns), 0)) raise_if(Fault::bad_index);
            const uint64_t is_match = index == column;
            matches += is_match;
            positions += -is_match & p;
        }
        return {static_cast<int64_t>(matches), static_cast<int64_t>(positions), in};
    }

    // Looks at a fixed number of entries, in vectors, since a row's end is hard to predict. One sum
    // has a byte each for the places of the matches, their number, and the bad indices.
    NPS_DEVICE Matches find_in_short(Segment in, int32_t column) const {
        typedef int32_t Four __attribute__((vector_size(16), aligned(4), may_alias));
        const int32_t length = in.end - in.begin, last = std::min<int64_t>(columns - 1, INT32_MAX);
        Four sums{};
#pragma GCC unroll 4
        for (int32_t k = 0; k < short_row; k += 4) {
            const Four index = *reinterpret_cast<const Four*>(indices + in.begin + k);
            const Four place = Four{0, 1, 2, 3} + k;
            const Four is_bad = (index | (index > last)) < 0;
            sums += (place < length) & (((index == column) & (place + 0x100)) | (is_bad & 0x10000));
        }
        const int32_t sum = sums[0] + sums[1] + sums[2] + sums[3];
        if (__builtin_expect(sum >> 16, 0)) raise_if(Fault::bad_index);
        return {sum >> 8, in.begin + (sum & 0xff), in};
    }

    // For lookups in scattered rows, each of which would otherwise wait for memory three times.
    template <class T>
    NPS_DEVICE void fetch_ahead(const Index* rows, int64_t k, int64_t end, const T* data) const {
        if (k + 16 >= end) return;
        const int64_t far = rows[k + 16], near = rows[k + 8];
        if (within(far, count)) __builtin_prefetch(indptr + far);
        const int64_t first = within(near, count) ? indptr[near] : -1;
        if (!within(first, entries - short_row)) return;
        __builtin_prefetch(indices + first);
        __builtin_prefetch(indices + first + short_row - 1);
        __builtin_prefetch(data + first + 4);
    }

    // Duplicates are added in stored order; a lone value keeps its bits.
    template <class T>
    NPS_DEVICE T value(const T* data, int64_t row, int64_t column) const {
        const Matches found = find(row, column);
        if (found.count <= 1) return found.count ? data[found.position] : zero<T>();
        Accumulator<T> sum = zero<Accumulator<T>>();
        bool is_first = true;
        for (int64_t p = found.row.begin; p < found.row.end; ++p) {
            if (indices[p] != column) continue;
            sum = is_first ? widen(data[p]) : add(sum, widen(data[p]));
            is_first = false;
        }
        return narrow<T>(sum);
    }

    // The work of finding an element in each of these rows, or -1 if sorting first would be less.
    int64_t steps_for(const Index* rows, int64_t size) const {
        int64_t steps = size * steps_per_element;
        const int64_t most = steps + scans_per_sort * entries;
        for (int64_t k = 0; k < size && !is_canonical; ++k) {
            const Segment in = segment(rows[k]);
            if ((steps += in.end - in.begin) > most) return -1;
        }
        return steps;
    }

    const Index* indptr;
    const Index* indices;
    int64_t count, entries, columns;
    bool is_canonical;
};

void check_elements(const Array& indptr, const Array& indices, const Array& rows, const Array& at) {
    check_pattern(indptr, indices);
    require(rows.size == at.size, "there must be one row for each index");
    check_same_dtype(rows, indices);
    check_same_dtype(at, indices);
}

std::tuple<int64_t, Array> read_elements(Device& device, const Array& indptr, const Array& indices,
                                         const Array& data, int64_t columns, bool is_canonical,
                                         const Array& rows, const Array& at) {
    record_kernel("read_elements");
    check_compressed(indptr, indices, data);
    check_elements(indptr, indices, rows, at);
    Array out = device.allocate(at.size, data.dtype);
    int64_t steps = 0;
    with_index_and_ring(indptr.dtype, data.dtype, [&](auto index, auto value) {
        using Index = NPS_TYPE(index);
        using T = NPS_TYPE(value);
        const Rows<Index> shared(indptr, indices, columns, is_canonical);
        if ((steps = shared.steps_for(rows.in<Index>(), at.size)) < 0) return;
        parallel_ranges({at.size, steps}, [&](int64_t begin, int64_t end) {
            const Rows<Index> matrix = shared;
            for (int64_t k = begin; k < end; ++k) {
                matrix.fetch_ahead(rows.in<Index>(), k, end, data.in<T>());
                out.out<T>()[k] =
                    matrix.value(data.in<T>(), rows.in<Index>()[k], at.in<Index>()[k]);
            }
        });
    });
    return {steps >= 0, out};
}

std::tuple<int64_t, Array> locate_elements(Device& device, const Array& indptr,
                                           const Array& indices, int64_t columns, bool is_canonical,
                                           const Array& rows, const Array& at) {
    record_kernel("locate_elements");
    check_elements(indptr, indices, rows, at);
    Array out = device.allocate(at.size, DType::int64);
    std::atomic<bool> all_once{true};
    with_index(indptr.dtype, [&](auto index) {
        using Index = NPS_TYPE(index);
        const Rows<Index> shared(indptr, indices, columns, is_canonical);
        const int64_t steps = shared.steps_for(rows.in<Index>(), at.size);
        all_once = steps >= 0;
        parallel_ranges({at.size, steps}, [&](int64_t begin, int64_t end) {
            const Rows<Index> matrix = shared;
            for (int64_t k = begin; k < end && all_once.load(std::memory_order_relaxed); ++k) {
                const Matches found = matrix.find(rows.in<Index>()[k], at.in<Index>()[k]);
                if (found.count != 1) all_once = false;
                out.out<int64_t>()[k] = found.position;
            }
        });
    });
    return {all_once.load(), out};
}

Array read_diagonal(Device& device, const Array& indptr, const Array& indices, const Array& data,
                    int64_t columns, bool is_canonical, int64_t row, int64_t column,
                    int64_t length) {
    record_kernel("read_diagonal");
    const int64_t rows = check_compressed(indptr, indices, data);
    require(row >= 0 && column >= 0 && length <= rows - row && length <= columns - column,
            "the diagonal must lie within the matrix");
    Array out = device.allocate(length, data.dtype);
    const int64_t steps = length * (2 + data.size / std::max<int64_t>(rows, 1));
    with_index_and_ring(indptr.dtype, data.dtype, [&](auto index, auto value) {
        using T = NPS_TYPE(value);
        parallel_ranges({length, steps}, [&](int64_t begin, int64_t end) {
            const Rows<NPS_TYPE(index)> matrix(indptr, indices, columns, is_canonical);
            const T* const values = data.in<T>();
            T* const to = out.out<T>();
            for (int64_t k = begin; k < end; ++k) to[k] = matrix.value(values, row + k, column + k);
        });
    });
    return out;
}

}  // namespace

NPS_PRIMITIVE(locate_elements);
NPS_PRIMITIVE(read_diagonal);
NPS_PRIMITIVE(read_elements);

}  // namespace nps
