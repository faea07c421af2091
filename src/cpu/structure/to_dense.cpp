#include <algorithm>
#include <cstring>

#include "src/cpu/kernels/structure/dense_row.h"
#include "src/cpu/memory.h"
#include "src/cpu/structure/row_chunks.h"
#include "src/primitives/structure/launch.h"

namespace nps {
namespace {

constexpr int64_t bytes_per_step = 16;
constexpr int64_t steps_per_entry = 2;

// So much is cleared at a time that the entries still find their cells in the cache.
constexpr int64_t bytes_per_clearing = 128 << 10;

// Past the cache's size, an output that is nearly all zeros is better cleared around the cache.
constexpr int64_t least_streamed_bytes = 32 << 20;
constexpr int64_t streamed_bytes_per_entry = 1024;
constexpr int64_t shortest_streamed_run = 1024;

// The runs of adjacent elements in the output: its rows or its columns.
struct Lines {
    void clear_run(char* to, int64_t length) const {
        if (streams && length >= shortest_streamed_run) return stream_zeros(to, length);
        std::memset(to, 0, length);
    }

    void clear(int64_t first, int64_t last) const {
        if (pitch == bytes) return clear_run(start + first * pitch, (last - first) * bytes);
        for (int64_t line = first; line < last; ++line) clear_run(start + line * pitch, bytes);
    }

    void clear_all() const {
        const int64_t steps = count * bytes / bytes_per_step;
        if (bytes <= bytes_per_clearing) {
            parallel_ranges({count, steps},
                            [&](int64_t first, int64_t last) { clear(first, last); });
            return;
        }
        const int64_t pieces = (bytes - 1) / bytes_per_clearing + 1;
        parallel_ranges({count * pieces, steps}, [&](int64_t first, int64_t last) {
            for (int64_t k = first; k < last; ++k) {
                const int64_t at = k % pieces * bytes_per_clearing;
                clear_run(start + k / pieces * pitch + at,
                          std::min(bytes_per_clearing, bytes - at));
            }
        });
    }

    char* start;
    int64_t count;
    int64_t bytes;
    int64_t pitch;
    bool streams;
};

template <class Index, class T>
void write_rows(const Index* indptr, Segment rows, int64_t entries, DenseRow<Index, T> writer,
                T* out, int64_t row_stride, float* sums) {
    for (int64_t row = rows.begin; row < rows.end; ++row) {
        const Segment segment = segment_from_base(indptr, row, writer.base);
        if (!within(segment, entries)) raise_if(Fault::bad_indptr);
        if (!writer.write(segment, out + row * row_stride, sums)) raise_if(Fault::bad_index);
    }
}

}  // namespace

void target::to_dense(Device& device, const Array& indptr, Array indices, Array data, int64_t base,
                      int64_t columns, Array& out, DenseLines shape, bool by_rows) {
    const int64_t rows = indptr.size - 1;
    const int64_t width = width_of(out.dtype);
    const int64_t bytes = shape.count * shape.length * width;
    const bool streams =
        bytes >= least_streamed_bytes && bytes / streamed_bytes_per_entry >= data.size;
    const Lines lines{out.out<char>(), shape.count, shape.length * width,
                      (shape.count == 1 ? shape.length : shape.stride) * width, streams};
    const int64_t row_stride = by_rows || columns == 0 ? shape.stride : 1;
    const int64_t column_stride = by_rows ? 1 : shape.stride;

    if (device.read(indptr, 0) != base || subtract(device.read(indptr, rows), base) != data.size)
        raise_if(Fault::bad_indptr);
    record_kernel("to_dense");
    const bool clears_as_it_goes = by_rows && lines.count > 0 && lines.bytes <= bytes_per_clearing;
    const int64_t steps_per_row = 1 + (clears_as_it_goes ? lines.bytes / bytes_per_step : 0);
    const int64_t batch = clears_as_it_goes ? bytes_per_clearing / lines.bytes : rows;
    const RowChunks split = chunk_rows(indptr, data.size, steps_per_row, steps_per_entry);
    const bool needs_sums = accumulator_of(data.dtype) != data.dtype;
    const int64_t sums_per_chunk = needs_sums && rows > 0 ? columns : 0;
    if (!clears_as_it_goes) lines.clear_all();

    parallel_chunks(split.count(), split.workers, [&](int64_t k, int) {
        const int64_t end = split.first_row[k + 1];
        if (split.first_row[k] == end) return;
        Array sums = device.allocate(sums_per_chunk, DType::float32);
        for (int64_t first = split.first_row[k]; first < end; first += batch) {
            const Segment some = {first, std::min(first + batch, end)};
            if (clears_as_it_goes) lines.clear(some.begin, some.end);
            with_index_and_ring(indptr.dtype, data.dtype, [&](auto index, auto value) {
                using Index = NPS_TYPE(index);
                using T = NPS_TYPE(value);
                write_rows<Index, T>(
                    indptr.in<Index>(), some, data.size,
                    {indices.in<Index>(), data.in<T>(), columns, column_stride, base}, out.out<T>(),
                    row_stride, sums.out<float>());
            });
        }
    });
}

}  // namespace nps
