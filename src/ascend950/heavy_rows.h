#pragma once

#include <vector>

#include "src/primitives/products/steps.h"

namespace nps {

// The products of A @ B, numbered in the order in which they are added. Entry e of A makes products
// offsets[e] to offsets[e + 1] - 1, with the entries of B from sources[e] on. Those two arrays can
// be trusted; a_indptr and b_indices are the caller's. `offsets` is int64, and the other three
// share a dtype.
struct ProductPlan {
    Array a_indptr;
    Array offsets;
    Array sources;
    Array b_indices;
    int64_t columns;

    int64_t rows() const { return a_indptr.size - 1; }
};

// Some finished rows of a product. `rows` and `starts` are int64, and `sums` is empty for a
// pattern.
struct Slab {
    Array rows;
    Array starts;
    Array columns;
    Array sums;
};

// The most terms that may be written out at a time.
int64_t most_slab_terms(const Device& device, DType dtype);

// Computes `rows` of the product, and enters their lengths in `counts`. Waits.
std::vector<Slab> multiply_heavy_rows(Device& device, const ProductPlan& plan, const Array& a_data,
                                      const Array& b_data, const Array& rows, Array& counts);

// Copies a slab into the result, and adds to `zeros` how many of its entries are zero.
void place_slab(Device& device, const Slab& slab, const Array& indptr, Array& indices, Array& data,
                Array zeros);

}  // namespace nps
