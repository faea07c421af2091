// A matrix of dense blocks times a row-major dense operand. Threads share whole rows of blocks; the
// transposed product runs on one.

#include <algorithm>

#include "src/backend/registry.h"
#include "src/cpu/products/packed.h"
#include "src/cpu/structure/row_chunks.h"
#include "src/primitives/compressed.h"

namespace nps {
namespace {

template <class Index, class T>
struct BlockProduct {
    NPS_DEVICE Segment row(int64_t i) const {
        const Segment found = load_segment<Index>(indptr, i);
        if (!within(found, blocks)) raise_if(Fault::bad_indptr);
        return found;
    }

    NPS_DEVICE int64_t column(int64_t p) const {
        const int64_t index = indices[p];
        if (__builtin_expect(!within(index, columns), 0)) raise_if(Fault::bad_index);
        return index;
    }

    const Index *indptr, *indices;
    const T *data, *x;
    T* y;
    int64_t blocks, columns, tall, wide, width;
};

// With a vector and small square blocks, the sums stay in registers.
template <int Side, class Index, class T>
void squares_by_vector(BlockProduct<Index, T> a, Segment rows) {
    for (int64_t i = rows.begin; i < rows.end; ++i) {
        T sums[Side] = {};
        const Segment row = a.row(i);
        for (int64_t p = row.begin; p < row.end; ++p) {
            const T *const block = a.data + p * Side * Side, *const x = a.x + a.column(p) * Side;
            for (int c = 0; c < Side; ++c) {
                for (int r = 0; r < Side; ++r) sums[r] += block[r * Side + c] * x[c];
            }
        }
        std::copy_n(sums, Side, a.y + i * Side);
    }
}

template <class Index, class T>
void multiply_rows(BlockProduct<Index, T> a, Segment rows) {
    if constexpr (std::is_same_v<T, float> || std::is_same_v<T, double>) {
        const int64_t side = a.width == 1 && a.tall == a.wide ? a.tall : 0;
        if (side == 1) return squares_by_vector<1>(a, rows);
        if (side == 2) return squares_by_vector<2>(a, rows);
        if (side == 3) return squares_by_vector<3>(a, rows);
        if (side == 4) return squares_by_vector<4>(a, rows);
    }
    for (int64_t i = rows.begin; i < rows.end; ++i) {
        T* const y = a.y + i * a.tall * a.width;
        std::fill_n(y, a.tall * a.width, zero<T>());
        const Segment row = a.row(i);
        for (int64_t p = row.begin; p < row.end; ++p) {
            const T* const x = a.x + a.column(p) * a.wide * a.width;
            for (int64_t r = 0; r < a.tall; ++r) {
                const T* const line = a.data + (p * a.tall + r) * a.wide;
                if (a.width == 1) {
                    T sum = y[r];
                    for (int64_t c = 0; c < a.wide; ++c) sum = add(sum, multiply(line[c], x[c]));
                    y[r] = sum;
                    continue;
                }
                for (int64_t c = 0; c < a.wide; ++c)
                    add_multiple(y + r * a.width, line[c], x + c * a.width, a.width);
            }
        }
    }
}

template <class Index, class T>
void scatter_rows(BlockProduct<Index, T> a, Segment rows) {
    for (int64_t i = rows.begin; i < rows.end; ++i) {
        const Segment row = a.row(i);
        for (int64_t p = row.begin; p < row.end; ++p) {
            T* const y = a.y + a.column(p) * a.wide * a.width;
            for (int64_t r = 0; r < a.tall; ++r) {
                const T* const line = a.data + (p * a.tall + r) * a.wide;
                const T* const x = a.x + (i * a.tall + r) * a.width;
                for (int64_t c = 0; c < a.wide; ++c) {
                    if (a.width == 1) {
                        y[c] = add(y[c], multiply(line[c], *x));
                    } else {
                        add_multiple(y + c * a.width, line[c], x, a.width);
                    }
                }
            }
        }
    }
}

// `columns` counts blocks, each of which is `tall` by `wide`.
Array bsr_spmm(Device& device, const Array& indptr, const Array& indices, const Array& data,
               int64_t columns, int64_t tall, int64_t wide, const Array& x, int64_t width,
               bool transposed) {
    record_kernel("bsr_spmm");
    const int64_t rows = check_pattern(indptr, indices);
    check_same_dtype(data, x);
    require(tall > 0 && wide > 0 && columns >= 0 && width >= 0, "a dimension is out of range");
    const int64_t area = checked_product(tall, wide);
    require(data.size == checked_product(indices.size, area),
            "there must be a block for each index");
    const int64_t down = checked_product(checked_product(rows, tall), width);
    const int64_t across = checked_product(checked_product(columns, wide), width);
    require(x.size == (transposed ? down : across), "the dense operand has the wrong size");
    require(device.read(indptr, 0) == 0, "index pointer should start with 0");
    Array out = device.allocate(transposed ? across : down, x.dtype);
    if (transposed) device.zero(out);
    const RowChunks chunks =
        chunk_rows(indptr, indices.size, tall * width + 1, area * width / 2 + 1);
    with_index(indptr.dtype, [&](auto index) {
        with_summed(x.dtype, [&](auto value) {
            using Index = NPS_TYPE(index);
            using T = NPS_TYPE(value);
            const BlockProduct<Index, T> product{indptr.in<Index>(),
                                                 indices.in<Index>(),
                                                 data.in<T>(),
                                                 x.in<T>(),
                                                 out.out<T>(),
                                                 indices.size,
                                                 columns,
                                                 tall,
                                                 wide,
                                                 width};
            const auto run = transposed ? scatter_rows<Index, T> : multiply_rows<Index, T>;
            parallel_chunks(chunks.count(), transposed ? 1 : chunks.workers, [&](int64_t k, int) {
                run(product, {chunks.first_row[k], chunks.first_row[k + 1]});
            });
        });
    });
    return out;
}

}  // namespace

NPS_PRIMITIVE(bsr_spmm);

}  // namespace nps
