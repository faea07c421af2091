// The blocks of a product of two matrices of dense blocks, on the product's known pattern. Threads
// share whole rows of blocks; each has a table from a column to its block in the present row.

#include <algorithm>

#include "src/backend/registry.h"
#include "src/cpu/kernels/csr.h"
#include "src/cpu/products/packed.h"
#include "src/cpu/structure/row_chunks.h"
#include "src/primitives/compressed.h"

namespace nps {
namespace {

template <class Index>
struct BlockPattern {
    BlockPattern(const Array& starts, const Array& places, int64_t width)
        : indptr(starts.in<Index>()),
          indices(places.in<Index>()),
          blocks(places.size),
          columns(width) {}

    NPS_DEVICE Segment row(int64_t i) const {
        const Segment found = {load_once(indptr, i), load_once(indptr, i + 1)};
        if (__builtin_expect(!within(found, blocks), 0)) raise_if(Fault::bad_indptr);
        return found;
    }

    NPS_DEVICE int64_t column(int64_t p) const {
        const int64_t index = load_once(indices, p);
        if (__builtin_expect(!within(index, columns), 0)) raise_if(Fault::bad_index);
        return index;
    }

    const Index *indptr, *indices;
    int64_t blocks, columns;
};

// a's blocks are `tall` by `deep`, and b's are `deep` by `wide`.
struct AnySides {
    int64_t tall, deep, wide;
};

template <int Side>
struct Squares {
    static constexpr int64_t tall = Side, deep = Side, wide = Side;
};

template <class Sides, class T>
NPS_DEVICE void add_block_product(Sides sides, const T* __restrict a, const T* __restrict b,
                                  T* __restrict c) {
    for (int64_t r = 0; r < sides.tall; ++r, a += sides.deep, c += sides.wide) {
        int64_t k = 0;
        for (; k + 1 < sides.wide; k += 2) {
            T left = c[k], right = c[k + 1];
            for (int64_t d = 0; d < sides.deep; ++d) {
                left = add(left, multiply(a[d], b[d * sides.wide + k]));
                right = add(right, multiply(a[d], b[d * sides.wide + k + 1]));
            }
            c[k] = left;
            c[k + 1] = right;
        }
        if (k == sides.wide) continue;
        T last = c[k];
        for (int64_t d = 0; d < sides.deep; ++d)
            last = add(last, multiply(a[d], b[d * sides.wide + k]));
        c[k] = last;
    }
}

template <class Index, class T>
struct Factors {
    BlockPattern<Index> a, b, c;
    const T *a_data, *b_data;
    T* c_data;
};

template <class Sides, class Index, class T>
void multiply_rows(Sides sides, Factors<Index, T> f, Segment rows, Index* table) {
    const int64_t area = sides.tall * sides.wide;
    for (int64_t i = rows.begin; i < rows.end; ++i) {
        const Segment made = f.c.row(i), in_a = f.a.row(i);
        for (int64_t s = made.begin; s < made.end; ++s) table[f.c.column(s)] = s - made.begin;
        T* const line = f.c_data + made.begin * area;
        std::fill_n(line, (made.end - made.begin) * area, zero<T>());
        for (int64_t p = in_a.begin; p < in_a.end; ++p) {
            const Segment in_b = f.b.row(f.a.column(p));
            for (int64_t q = in_b.begin; q < in_b.end; ++q) {
                const int64_t place = table[f.b.column(q)];
                if (!within(place, made.end - made.begin)) raise_if(Fault::changed);
                add_block_product(sides, f.a_data + p * sides.tall * sides.deep,
                                  f.b_data + q * sides.deep * sides.wide, line + place * area);
            }
        }
    }
}

template <class Index, class T>
void multiply_by_sides(AnySides sides, Factors<Index, T> f, Segment rows, Index* table) {
    if constexpr (std::is_same_v<T, double>) {
        const int64_t side = sides.tall == sides.deep && sides.deep == sides.wide ? sides.tall : 0;
        if (side == 2) return multiply_rows(Squares<2>(), f, rows, table);
        if (side == 3) return multiply_rows(Squares<3>(), f, rows, table);
        if (side == 4) return multiply_rows(Squares<4>(), f, rows, table);
    }
    multiply_rows(sides, f, rows, table);
}

// `columns` counts b's blocks.
Array bsr_spgemm_values(Device& device, const Array& a_indptr, const Array& a_indices,
                        const Array& a_data, const Array& b_indptr, const Array& b_indices,
                        const Array& b_data, const Array& indptr, const Array& indices,
                        int64_t columns, int64_t tall, int64_t deep, int64_t wide) {
    record_kernel("bsr_spgemm_values");
    require(check_pattern(indptr, indices) == check_pattern(a_indptr, a_indices),
            "the pattern must have the left operand's rows");
    const int64_t inner = check_pattern(b_indptr, b_indices);
    check_same_dtype(a_indptr, indptr);
    check_same_dtype(b_indptr, indptr);
    check_same_dtype(a_data, b_data);
    require(tall > 0 && deep > 0 && wide > 0 && columns >= 0, "a dimension is out of range");
    require(a_data.size == checked_product(a_indices.size, checked_product(tall, deep)) &&
                b_data.size == checked_product(b_indices.size, checked_product(deep, wide)),
            "there must be a block for each index");
    const int64_t area = checked_product(tall, wide);
    Array out = device.allocate(checked_product(indices.size, area), a_data.dtype);
    const RowChunks chunks = chunk_rows(indptr, indices.size, 4, checked_product(area, deep) + 4);
    Array tables = device.allocate(checked_product(columns, chunks.workers), indptr.dtype);
    parallel_chunks(chunks.count(), chunks.workers, [&](int64_t k, int worker) {
        with_index(indptr.dtype, [&](auto index) {
            with_summed(out.dtype, [&](auto value) {
                using Index = NPS_TYPE(index);
                using T = NPS_TYPE(value);
                const Factors<Index, T> factors{{a_indptr, a_indices, inner},
                                                {b_indptr, b_indices, columns},
                                                {indptr, indices, columns},
                                                a_data.in<T>(),
                                                b_data.in<T>(),
                                                out.out<T>()};
                multiply_by_sides({tall, deep, wide}, factors,
                                  {chunks.first_row[k], chunks.first_row[k + 1]},
                                  tables.out<Index>() + worker * columns);
            });
        });
    });
    return out;
}

}  // namespace

NPS_PRIMITIVE(bsr_spgemm_values);

}  // namespace nps
