// Adds a matrix's entries into a row-major array, in stored order. Threads share whole rows.

#include "src/backend/registry.h"
#include "src/cpu/kernels/csr.h"
#include "src/cpu/products/packed.h"
#include "src/cpu/structure/row_chunks.h"
#include "src/primitives/compressed.h"

namespace nps {
namespace {

constexpr int64_t steps_per_row = 2, steps_per_entry = 3;

template <class Index, class T>
void add_row(Segment row, const Index* indices, const T* data, int64_t columns, T* line) {
    for (int64_t p = row.begin; p < row.end; ++p) {
        const int64_t column = load_once(indices, p);
        if (!within(column, columns)) raise_if(Fault::bad_index);
        line[column] = add(line[column], data[p]);
    }
}

void add_to_dense(Device&, const Array& indptr, const Array& indices, const Array& data,
                  int64_t columns, Array& out) {
    record_kernel("add_to_dense");
    const int64_t rows = check_compressed(indptr, indices, data);
    check_same_dtype(data, out);
    require(columns >= 0 && out.size == checked_product(rows, columns),
            "out must have rows * columns elements");
    const RowChunks split = chunk_rows(indptr, data.size, steps_per_row, steps_per_entry);
    parallel_chunks(split.count(), split.workers, [&](int64_t k, int) {
        with_index(indptr.dtype, [&](auto index) {
            with_summed(data.dtype, [&](auto value) {
                using Index = NPS_TYPE(index);
                using T = NPS_TYPE(value);
                for (int64_t i = split.first_row[k]; i < split.first_row[k + 1]; ++i) {
                    const Segment row = load_segment<Index>(indptr.in<Index>(), i);
                    if (!within(row, data.size)) raise_if(Fault::bad_indptr);
                    add_row(row, indices.in<Index>(), data.in<T>(), columns,
                            out.out<T>() + i * columns);
                }
            });
        });
    });
}

}  // namespace

NPS_PRIMITIVE(add_to_dense);

}  // namespace nps
