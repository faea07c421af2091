// The first column of each canonical row's largest or smallest element. Threads share whole rows.

#include "src/backend/registry.h"
#include "src/cpu/structure/row_chunks.h"
#include "src/primitives/structure/launch.h"

namespace nps {
namespace {

constexpr int64_t run = 64;

template <class T>
NPS_DEVICE bool beats(T a, T b, bool greatest) {
    return greatest ? less(b, a) : less(a, b);
}

// Whether no value of a run is a NaN or beats `best`. In a long row few runs have one that does.
template <class T>
bool none_beats(const T* values, T best, bool greatest) {
    typedef T Vector __attribute__((vector_size(16), aligned(sizeof(T))));
    constexpr int lanes = sizeof(Vector) / sizeof(T);
    const Vector* const parts = reinterpret_cast<const Vector*>(values);
    auto holding = Vector{} != Vector{};
    for (int k = 0; k < run / lanes; ++k) holding += greatest ? parts[k] <= best : parts[k] >= best;
    int64_t count = 0;
    for (int lane = 0; lane < lanes; ++lane) count -= holding[lane];
    return count == run;
}

// The first NaN, or else the first extreme, of a segment that is not empty.
template <class T>
NPS_DEVICE int64_t first_extreme(const T* data, Segment row, bool greatest) {
    int64_t found = row.begin;
    T best = data[found];
    for (int64_t p = row.begin; p < row.end;) {
        if constexpr (std::is_arithmetic_v<T> && sizeof(T) <= 8) {
            while (p + run <= row.end && none_beats(data + p, best, greatest)) p += run;
        }
        for (const int64_t end = smaller(p + run, row.end); p < end; ++p) {
            const T value = data[p];
            if (__builtin_expect(is_nan(value), 0)) return p;
            const bool wins = beats(value, best, greatest);
            found = wins ? p : found;
            best = wins ? value : best;
        }
    }
    return found;
}

// That is the number of entries that sit at their own rank.
template <class Index>
int64_t first_absent(const Index* indices, Segment row) {
    int64_t low = 0, high = row.end - row.begin;
    if (indices[row.begin] != 0) return 0;
    while (low < high) {
        const int64_t middle = low + (high - low) / 2;
        if (indices[row.begin + middle] == middle) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

Array row_argextrema(Device& device, const Array& indptr, const Array& indices, const Array& data,
                     int64_t columns, bool greatest, bool stored_only) {
    record_kernel("row_argextrema");
    Array out = device.allocate(check_compressed(indptr, indices, data), DType::int64);
    const RowChunks chunks = chunk_rows(indptr, data.size, 4, 1);
    with_index(indptr.dtype, [&](auto index) {
        with_value(data.dtype, [&](auto value) {
            using Index = NPS_TYPE(index);
            using T = NPS_TYPE(value);
            const auto column_in = [&](Segment row) -> int64_t {
                if (!within(row, data.size)) raise_if(Fault::bad_indptr);
                if (row.begin == row.end) return 0;
                const int64_t p = first_extreme(data.in<T>(), row, greatest);
                const T best = data.in<T>()[p];
                const int64_t column = indices.in<Index>()[p];
                const bool is_full = row.end - row.begin == columns;
                if (stored_only || is_full || beats(best, zero<T>(), greatest)) return column;
                const int64_t gap = first_absent(indices.in<Index>(), row);
                return is_zero(best) ? smaller(column, gap) : gap;
            };
            parallel_chunks(chunks.count(), chunks.workers, [&](int64_t k, int) {
                for (int64_t i = chunks.first_row[k]; i < chunks.first_row[k + 1]; ++i)
                    out.out<int64_t>()[i] = column_in(load_segment<Index>(indptr.in<Index>(), i));
            });
        });
    });
    return out;
}

}  // namespace

NPS_PRIMITIVE(row_argextrema);

}  // namespace nps
