// The vector kernels read only int32 and float32, so other operands are converted first. The scalar
// ones take every dtype and width.
#include "kernels/ascend910b/scalar/spgemm_pattern.h"
#include "kernels/ascend910b/scalar/spgemm_values.h"
#include "kernels/ascend910b/vector/spgemm/passes.h"
#include "kernels/ascend910b/vector/spgemm/plan.h"
#include "src/ascend910b/convert.h"
#include "src/ascend910b/cores.h"
#include "src/primitives/products/steps.h"

namespace nps {
namespace {

// One item for each core. The host does not know the number of products, so it assumes plenty.
Work shares_of(const Device& device, const ProductPlan& plan) {
    return {std::min(plan.rows(), device.vector_cores()), INT32_MAX};
}

template <class Kernel, class Index, class... Arguments>
void launch_rows(Device& device, const ProductPlan& plan, Arguments... arguments) {
    const Work shares = shares_of(device, plan);
    device.launch<Kernel>(shares, shares.items, plan.a_indptr.in<Index>(),
                          plan.offsets.in<int64_t>(), plan.sources.in<Index>(),
                          plan.b_indices.in<Index>(), plan.rows(), plan.sources.size, arguments...);
}

Array total_of(Device& device, const Array& counts) {
    return scan_counts(device, counts, DType::int64).slice(counts.size, counts.size + 1);
}

}  // namespace

namespace vec {
namespace {

Array as_int32(Device& device, const Array& indices) {
    return converted(device, indices, DType::int32);
}

template <class Kernel, class... Arguments>
void launch_pass(Device& device, ProductPlan plan, Arguments... arguments) {
    for (Array* array : {&plan.a_indptr, &plan.sources, &plan.b_indices}) {
        *array = as_int32(device, *array);
    }
    launch_rows<Kernel, int32_t>(device, plan, plan.columns, arguments...);
}

IndexUse writing(const Array& indices) {
    return indices.dtype == DType::int64 ? IndexUse::write_int64 : IndexUse::write_int32;
}

ValueType value_type(DType dtype) {
    if (dtype == DType::float16) return ValueType::float16;
    return dtype == DType::bfloat16 ? ValueType::bfloat16 : ValueType::float32;
}

bool takes(const ProductPlan& plan, const Array& indices = {}, DType values = DType::float32) {
    const DType sums = accumulator_of(values);
    return (sums == DType::float32 || sums == DType::complex64) && plan.columns > 0 &&
           plan.columns <= 1 << kKeyBits &&
           std::max({plan.sources.size, plan.b_indices.size, indices.size}) < INT32_MAX;
}

Array count(Device& device, const ProductPlan& plan, int64_t most_products) {
    Array counts = device.allocate(plan.rows(), DType::int32);
    launch_pass<CountColumns>(device, plan, most_products, counts.out<int32_t>());
    return converted(device, counts, plan.a_indptr.dtype);
}

void fill_pattern(Device& device, const ProductPlan& plan, const Array& indptr, Array& indices) {
    const Array starts = as_int32(device, indptr);
    launch_pass<Fill<0>>(device, plan, starts.in<int32_t>(), indices.size, writing(indices),
                         indices.out<int32_t>(), nullptr, nullptr, ValueType::float32, nullptr,
                         nullptr);
}

// Returns each core's number of zeros.
Array fill_values(Device& device, const ProductPlan& plan, const Array& a_data, const Array& b_data,
                  const Array& indptr, Array indices, bool has_indices, Array& data) {
    const DType sums = accumulator_of(data.dtype);
    const Array a = converted(device, a_data, sums), b = converted(device, b_data, sums);
    const Array starts = as_int32(device, indptr);
    if (has_indices) indices = as_int32(device, indices);
    Array zeros = device.allocate(shares_of(device, plan).items, DType::int64);
    device.zero(zeros);
    const auto launch = [&](auto kernel) {
        launch_pass<decltype(kernel)>(device, plan, starts.in<int32_t>(), indices.size,
                                      has_indices ? IndexUse::compare : writing(indices),
                                      indices.out<int32_t>(), a.in<float>(), b.in<float>(),
                                      value_type(data.dtype), data.out<float>(),
                                      zeros.out<int64_t>());
    };
    sums == DType::complex64 ? launch(Fill<2>()) : launch(Fill<1>());
    return zeros;
}

}  // namespace
}  // namespace vec

void target::locate_factors(Device& device, const Array& a_indices, const Operand& b,
                            Array& sources, Array& lengths) {
    if (a_indices.dtype != DType::int32 || b.indices.size > INT32_MAX)
        return generic::locate_factors(device, a_indices, b, sources, lengths);
    const Spans spans(device, a_indices.size);
    device.launch<vec::LocateFactors>(
        spans.work(), spans.length, a_indices.size, a_indices.in<int32_t>(), b.indptr.in<int32_t>(),
        b.rows(), b.indices.size, sources.out<int32_t>(), lengths.out<int32_t>());
}

Array target::count_product(Device& device, const ProductPlan& plan, int64_t most_products) {
    if (vec::takes(plan)) return vec::count(device, plan, most_products);
    Array counts = device.allocate(plan.rows(), plan.a_indptr.dtype);
    with_index(counts.dtype, [&](auto index) {
        using Index = NPS_TYPE(index);
        launch_rows<scalar::CountColumns<Index>, Index>(device, plan, plan.columns, most_products,
                                                        counts.out<Index>());
    });
    return counts;
}

void target::list_product(Device& device, const ProductPlan& plan, const Array& indptr,
                          Array& indices) {
    if (vec::takes(plan, indices)) return vec::fill_pattern(device, plan, indptr, indices);
    with_index(indptr.dtype, [&](auto index) {
        using Index = NPS_TYPE(index);
        launch_rows<scalar::ListColumns<Index>, Index>(
            device, plan, plan.columns, indptr.in<Index>(), indices.out<Index>(), indices.size);
    });
}

Array target::sum_product(Device& device, const ProductPlan& plan, const Array& a_data,
                          const Array& b_data, const Array& indptr, Array indices, bool has_indices,
                          Array& data) {
    if (vec::takes(plan, indices, data.dtype)) {
        return total_of(device, vec::fill_values(device, plan, a_data, b_data, indptr, indices,
                                                 has_indices, data));
    }
    if (!has_indices) target::list_product(device, plan, indptr, indices);
    const DType sum_dtype = accumulator_of(data.dtype);
    Array sums = sum_dtype == data.dtype ? data : device.allocate(data.size, sum_dtype);
    Array zeros = device.allocate(shares_of(device, plan).items, DType::int64);
    with_index_and_ring(indptr.dtype, data.dtype, [&](auto index, auto value) {
        using Index = NPS_TYPE(index);
        using T = NPS_TYPE(value);
        launch_rows<scalar::SumProducts<Index, T>, Index>(
            device, plan, a_data.in<T>(), b_data.in<T>(), indptr.in<Index>(), indices.in<Index>(),
            indices.size, sums.out<Accumulator<T>>(), data.out<T>(), zeros.out<int64_t>());
    });
    return total_of(device, zeros);
}

}  // namespace nps
