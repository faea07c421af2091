#include <algorithm>

#include "kernels/common/fused/dense_products.h"
#include "src/backend/registry.h"
#include "src/primitives/fused/steps.h"

namespace nps {
namespace {

Operand operand(const Array& indptr, const Array& indices, const Array& data, int64_t columns) {
    check_compressed(indptr, indices, data);
    require(columns >= 0, "a dimension cannot be negative");
    return {indptr, indices, data, columns};
}

void check_dense(const Array& array, int64_t rows, int64_t width, const Array& like) {
    check_same_dtype(array, like);
    require(rows >= 0 && width >= 0, "a dimension cannot be negative");
    require(array.size == checked_product(rows, width),
            "a dense operand does not match the matrix's shape");
}

struct Factors {
    Factors(const Array& a_indptr, const Array& a_indices, const Array& a_data, const Operand& b)
        : a(operand(a_indptr, a_indices, a_data, b.rows())), b(b) {
        check_same_dtype(a.indptr, b.indptr);
        check_same_dtype(a.data, b.data);
    }

    Operand a, b;
};

Largest largest(const Array& data, int64_t k, const HostArray& threshold) {
    if (data.dtype >= DType::complex64) raise_unsupported_dtype();
    check_same_dtype(data, threshold);
    require(k > 0 && threshold.size <= 1, "k must be positive, and the threshold one number");
    return {k, threshold};
}

RowReduction reduction_named(const std::string& name, DType dtype) {
    if (name == "max") return RowReduction::greatest;
    if (name == "min") return RowReduction::least;
    require(name == "mean", "the reduction must be sum, mean, max or min");
    with_inexact(dtype, [](auto) {});
    return RowReduction::mean;
}

Array spmm_reduce(Device& device, const Array& indptr, const Array& indices, const Array& data,
                  int64_t columns, const Array& x, int64_t width, const std::string& how, Array& y,
                  bool with_winners) {
    const Operand a = operand(indptr, indices, data, columns);
    check_dense(x, columns, width, data);
    check_dense(y, a.rows(), width, data);
    require(!with_winners || how == "max" || how == "min", "only max and min have winners");
    Array winners = device.allocate(with_winners ? y.size : 0, indices.dtype);
    if (y.size == 0) return winners;
    if (how == "sum") {
        target::spmm(device, indptr, indices, data, columns, x, width, y);
    } else {
        target::spmm_reduce(device, a, x, width, reduction_named(how, data.dtype), y, winners);
    }
    return winners;
}

Array sddmm(Device& device, const Array& indptr, const Array& indices, int64_t columns,
            const Array& x, const Array& y, int64_t depth) {
    check_dense(x, check_pattern(indptr, indices), depth, y);
    check_dense(y, columns, depth, x);
    Array out = device.allocate(indices.size, x.dtype);
    if (depth == 0) {
        device.zero(out);
    } else {
        target::sddmm(device, {indptr, indices, {}, columns}, x, y, depth, out);
    }
    return out;
}

void dense_spgemm(Device& device, const Array& a_indptr, const Array& a_indices,
                  const Array& a_data, const Array& b_indptr, const Array& b_indices,
                  const Array& b_data, int64_t columns, Array& out) {
    const auto [a, b] =
        Factors(a_indptr, a_indices, a_data, operand(b_indptr, b_indices, b_data, columns));
    check_dense(out, a.rows(), columns, a_data);
    if (out.size > 0) target::dense_spgemm(device, a, b, out);
}

CompressedArrays masked_spgemm(Device& device, const Array& a_indptr, const Array& a_indices,
                               const Array& a_data, const Array& b_indptr, const Array& b_indices,
                               const Array& b_data, int64_t columns, const Array& mask_indptr,
                               const Array& mask_indices, bool complement) {
    const auto [a, b] =
        Factors(a_indptr, a_indices, a_data, operand(b_indptr, b_indices, b_data, columns));
    require(check_pattern(mask_indptr, mask_indices) == a.rows(),
            "the mask must have the left operand's rows");
    check_same_dtype(mask_indptr, a_indptr);
    return target::masked_spgemm(device, a, b, {mask_indptr, mask_indices, {}, columns},
                                 complement);
}

CompressedArrays topk_spgemm(Device& device, const Array& a_indptr, const Array& a_indices,
                             const Array& a_data, const Array& b_indptr, const Array& b_indices,
                             const Array& b_data, int64_t columns, int64_t k,
                             const HostArray& threshold) {
    const auto [a, b] =
        Factors(a_indptr, a_indices, a_data, operand(b_indptr, b_indices, b_data, columns));
    return target::topk_spgemm(device, a, b, largest(a_data, k, threshold));
}

CompressedArrays topk(Device& device, const Array& indptr, const Array& indices, const Array& data,
                      int64_t columns, int64_t k, const HostArray& threshold) {
    return target::topk(device, operand(indptr, indices, data, columns),
                        largest(data, k, threshold));
}

Array softmax(Device& device, const Array& indptr, const Array& data) {
    check_pattern(indptr, indptr);
    Array out = device.allocate(data.size, data.dtype);
    target::softmax(device, indptr, data, out);
    return out;
}

Array softmax_gradient(Device& device, const Array& indptr, const Array& result,
                       const Array& upstream) {
    check_pattern(indptr, indptr);
    check_dense(upstream, 1, result.size, result);
    Array out = device.allocate(result.size, result.dtype);
    target::softmax_gradient(device, indptr, result, upstream, out);
    return out;
}

std::tuple<Array, Array> moments(Device& device, const Array& indptr, const Array& indices,
                                 const Array& data, int64_t columns, bool of_rows, int64_t ddof) {
    const Operand matrix = operand(indptr, indices, data, columns);
    require(matrix.rows() > 0 && columns > 0, "an empty matrix has no moments");
    Array means = device.allocate(of_rows ? matrix.rows() : columns, data.dtype);
    Array variances = device.allocate(means.size, data.dtype);
    const int64_t length = of_rows ? columns : matrix.rows();
    require(ddof >= 0, "ddof cannot be negative");
    target::moments(device, matrix, of_rows, std::max<int64_t>(length - ddof, 0), means, variances);
    return {means, variances};
}

}  // namespace

void generic::spmm_reduce(Device& device, const Operand& a, const Array& x, int64_t width,
                          RowReduction how, Array& y, Array& winners) {
    const Work work{y.size, checked_product(a.data.size, width)};
    with_index(a.indptr.dtype, [&](auto index) {
        with_value(y.dtype, [&](auto value) {
            using Index = NPS_TYPE(index);
            using T = NPS_TYPE(value);
            device.launch<ReduceTerms<Index, T>>(work, a.indptr.in<Index>(), a.indices.in<Index>(),
                                                 a.data.in<T>(), a.data.size, a.columns, x.in<T>(),
                                                 width, how, winners.size > 0, y.out<T>(),
                                                 winners.out<Index>());
        });
    });
}
NPS_GENERIC(spmm_reduce);

void generic::sddmm(Device& device, const Operand& pattern, const Array& x, const Array& y,
                    int64_t depth, Array& out) {
    const Work work{tiles_for(pattern.rows() + out.size).items, checked_product(out.size, depth)};
    with_index(pattern.indptr.dtype, [&](auto index) {
        with_inexact(out.dtype, [&](auto value) {
            using Index = NPS_TYPE(index);
            using T = NPS_TYPE(value);
            device.launch<SampleProduct<Index, T>>(work, work.items, pattern.indptr.in<Index>(),
                                                   pattern.rows(), pattern.indices.in<Index>(),
                                                   out.size, pattern.columns, x.in<T>(), y.in<T>(),
                                                   depth, out.out<T>());
        });
    });
}
NPS_GENERIC(sddmm);

NPS_PRIMITIVE(dense_spgemm);
NPS_PRIMITIVE(masked_spgemm);
NPS_PRIMITIVE(moments);
NPS_PRIMITIVE(sddmm);
NPS_PRIMITIVE(softmax);
NPS_PRIMITIVE(softmax_gradient);
NPS_PRIMITIVE(spmm_reduce);
NPS_PRIMITIVE(topk);
NPS_PRIMITIVE(topk_spgemm);

}  // namespace nps
