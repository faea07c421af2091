#pragma once

#include "src/ascend950/grid.h"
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

ProductPlan plan_products(Device& device, const Operand& a, const Operand& b);

void widen_plan(Device& device, ProductPlan& plan, DType dtype);

// The host does not know the number of products, only that no entry of A meets more than all of B.
int64_t bound_on_products(const ProductPlan& plan);

// For a pass over the rows.
BlockGrid grid_for(const Device& device, const ProductPlan& plan);

}  // namespace nps
