#pragma once

#include <algorithm>

#include "src/primitives/products/steps.h"

namespace nps {

// One item for each core. The host does not know the number of products, so it assumes plenty.
inline Work shares_of(const Device& device, const ProductPlan& plan) {
    return {std::min(plan.rows(), device.vector_cores()), INT32_MAX};
}

template <class Kernel, class Index, class... Arguments>
void launch_rows(Device& device, const ProductPlan& plan, Arguments... arguments) {
    const Work shares = shares_of(device, plan);
    device.launch<Kernel>(shares, shares.items, plan.a_indptr.in<Index>(),
                          plan.offsets.in<int64_t>(), plan.sources.in<Index>(),
                          plan.b_indices.in<Index>(), plan.rows(), plan.sources.size, arguments...);
}

// The vector unit's forms of the passes, for the products that it `takes`.
namespace vec {

bool takes(const ProductPlan& plan, const Array& indices = {}, DType values = DType::float32);

Array count(Device& device, const ProductPlan& plan, int64_t most_products);

void fill_pattern(Device& device, const ProductPlan& plan, const Array& indptr, Array& indices);

// Returns each core's number of zeros.
Array fill_values(Device& device, const ProductPlan& plan, const Array& a_data, const Array& b_data,
                  const Array& indptr, Array indices, bool has_indices, Array& data);

}  // namespace vec
}  // namespace nps
