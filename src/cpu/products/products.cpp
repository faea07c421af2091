#include <algorithm>
#include <map>
#include <vector>

#include "src/backend/dispatch.h"
#include "src/backend/registry.h"
#include "src/primitives/compressed.h"

namespace nps {
namespace {

int64_t at(const Array& array, int64_t i) {
    return array.dtype == DType::int32 ? array.in<int32_t>()[i] : array.in<int64_t>()[i];
}

template <class Visit>
void walk(const Array& indptr, const Array& indices, int64_t row, int64_t columns, Visit visit) {
    const Segment segment{at(indptr, row), at(indptr, row + 1)};
    if (!within(segment, indices.size)) raise_if(Fault::bad_indptr);
    for (int64_t p = segment.begin; p < segment.end; ++p) {
        const int64_t column = at(indices, p);
        if (!within(column, columns)) raise_if(Fault::bad_index);
        visit(p, column);
    }
}

Array to_indices(Device& device, const std::vector<int64_t>& values, DType dtype) {
    Array array = device.allocate(values.size(), dtype);
    with_index(dtype, [&](auto tag) {
        std::copy(values.begin(), values.end(), array.out<NPS_TYPE(tag)>());
    });
    return array;
}

CompressedArrays spgemm(Device& device, const Array& a_indptr, const Array& a_indices,
                        const Array& a_data, const Array& b_indptr, const Array& b_indices,
                        const Array& b_data, int64_t columns, bool keep_zeros) {
    const int64_t rows = check_compressed(a_indptr, a_indices, a_data);
    const int64_t inner = check_compressed(b_indptr, b_indices, b_data);
    require(a_data.dtype == b_data.dtype, "the operands must have the same dtype");
    record_kernel("spgemm");
    std::vector<int64_t> indptr{0}, indices;
    Array data;
    with_ring(a_data.dtype, [&](auto tag) {
        using T = NPS_TYPE(tag);
        std::vector<T> values;
        for (int64_t row = 0; row < rows; ++row) {
            std::map<int64_t, Accumulator<T>> sums;
            walk(a_indptr, a_indices, row, inner, [&](int64_t p, int64_t k) {
                walk(b_indptr, b_indices, k, columns, [&](int64_t q, int64_t j) {
                    auto& sum = sums[j];
                    sum = add(sum, multiply(widen(a_data.in<T>()[p]), widen(b_data.in<T>()[q])));
                });
            });
            for (const auto& [j, sum] : sums) {
                if (!keep_zeros && is_zero(narrow<T>(sum))) continue;
                indices.push_back(j);
                values.push_back(narrow<T>(sum));
            }
            indptr.push_back(indices.size());
        }
        data = device.allocate(values.size(), a_data.dtype);
        std::copy(values.begin(), values.end(), data.out<T>());
    });
    const DType index = index_dtype_for(a_indptr.dtype, std::max(columns, data.size));
    return {to_indices(device, indptr, index), to_indices(device, indices, index), data};
}

std::tuple<Array, Array, int64_t> spgemm_pattern(Device& device, const Array& a_indptr,
                                                 const Array& a_indices, const Array& b_indptr,
                                                 const Array& b_indices, int64_t columns) {
    Array a_data = device.allocate(a_indices.size, DType::boolean);
    Array b_data = device.allocate(b_indices.size, DType::boolean);
    const auto [indptr, indices, data] =
        spgemm(device, a_indptr, a_indices, a_data, b_indptr, b_indices, b_data, columns, true);
    int64_t terms = 0;
    for (int64_t row = 0; row + 1 < a_indptr.size; ++row) {
        walk(a_indptr, a_indices, row, b_indptr.size - 1,
             [&](int64_t, int64_t k) { terms += at(b_indptr, k + 1) - at(b_indptr, k); });
    }
    return {indptr, indices, terms};
}

Array spgemm_values(Device& device, const Array& a_indptr, const Array& a_indices,
                    const Array& a_data, const Array& b_indptr, const Array& b_indices,
                    const Array& b_data, const Array&, const Array&, int64_t columns) {
    return std::get<2>(
        spgemm(device, a_indptr, a_indices, a_data, b_indptr, b_indices, b_data, columns, true));
}

template <bool transposed>
Array multiply_dense(Device& device, const Array& indptr, const Array& indices, const Array& data,
                     int64_t columns, const Array& x, int64_t width) {
    const int64_t rows = check_compressed(indptr, indices, data);
    require(data.dtype == x.dtype, "the operands must have the same dtype");
    require(x.size == checked_product(transposed ? rows : columns, width), "x has the wrong size");
    record_kernel(transposed ? "spmm_transposed" : "spmm");
    Array y = device.allocate(checked_product(transposed ? columns : rows, width), x.dtype);
    with_ring(x.dtype, [&](auto tag) {
        using T = NPS_TYPE(tag);
        std::vector<Accumulator<T>> sums(y.size);
        for (int64_t row = 0; row < rows; ++row) {
            walk(indptr, indices, row, columns, [&](int64_t p, int64_t column) {
                auto* to = sums.data() + (transposed ? column : row) * width;
                const T* from = x.in<T>() + (transposed ? row : column) * width;
                for (int64_t k = 0; k < width; ++k)
                    to[k] = add(to[k], multiply(widen(data.in<T>()[p]), widen(from[k])));
            });
        }
        std::transform(sums.begin(), sums.end(), y.out<T>(), [](auto v) { return narrow<T>(v); });
    });
    return y;
}

constexpr auto& spmm = multiply_dense<false>;
constexpr auto& spmm_transposed = multiply_dense<true>;

}  // namespace

NPS_PRIMITIVE(spgemm);
NPS_PRIMITIVE(spgemm_pattern);
NPS_PRIMITIVE(spgemm_values);
NPS_PRIMITIVE(spmm);
NPS_PRIMITIVE(spmm_transposed);

}  // namespace nps
