#pragma once

#include <functional>

#include "src/ascend950/product_plan.h"

namespace nps {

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

// Computes `rows` of the product, in slabs of one row or of at most `most_terms`. Waits.
void multiply_heavy_rows(Device& device, const ProductPlan& plan, const Array& a_data,
                         const Array& b_data, const Array& rows, int64_t most_terms,
                         const std::function<void(const Slab&)>& take);

// Enters the lengths of a slab's rows in `counts`.
void count_slab(Device& device, const Slab& slab, Array& counts);

// Copies a slab into the result, and adds to `zeros` how many of its entries are zero.
void place_slab(Device& device, const Slab& slab, const Array& indptr, Array& indices, Array& data,
                Array zeros);

}  // namespace nps
