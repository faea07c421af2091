#include "kernels/common/products/triangular.h"

#include <tuple>
#include <vector>

#include "src/backend/dispatch.h"
#include "src/backend/registry.h"
#include "src/primitives/compressed.h"

namespace nps::triangular {
namespace {

// How a stage's rows are solved; npsparse/_primitives/triangular.py has the same numbers.
enum Stage : int64_t { at_once, in_parts, in_turn };

template <class Body>
void with_index_and_field(DType index, DType value, Body&& body) {
    with_index(index, [&](auto i) {
        with_inexact(value, [&](auto v) {
            if constexpr (is_float16<NPS_TYPE(v)>) {
                raise_unsupported_dtype();
            } else {
                body(i, v);
            }
        });
    });
}

std::tuple<Array, Array> triangle_diagonal(Device& device, const Array& indptr,
                                           const Array& indices, const Array& data, bool lower) {
    const int64_t rows = check_compressed(indptr, indices, data);
    Array diagonal = device.allocate(rows, data.dtype);
    Array strays = device.allocate(rows, DType::boolean);
    with_index_and_field(indptr.dtype, data.dtype, [&](auto index, auto value) {
        using Index = NPS_TYPE(index);
        using T = NPS_TYPE(value);
        device.launch<FindDiagonal<Index, T>>({rows, data.size}, indptr.in<Index>(), rows,
                                              indices.in<Index>(), data.in<T>(), data.size, lower,
                                              diagonal.out<T>(), strays.out<uint8_t>());
    });
    return {diagonal, strays};
}

Array triangle_levels(Device& device, const Array& indptr, const Array& indices, bool lower,
                      const Array& known, int64_t run) {
    const int64_t rows = check_pattern(indptr, indices);
    check_same_dtype(known, indptr);
    require(known.size == rows && run > 0, "a sweep takes a level for each row, and a run of rows");
    Array levels = device.allocate(rows, known.dtype);
    with_index(indptr.dtype, [&](auto index) {
        using Index = NPS_TYPE(index);
        device.launch<SweepLevels<Index>>(
            {rows / run + (rows % run != 0), rows}, run, indptr.in<Index>(), rows,
            indices.in<Index>(), indices.size, lower, known.in<Index>(), levels.out<Index>());
    });
    return levels;
}

Array substitute(Device& device, const Array& indptr, const Array& indices, const Array& data,
                 bool lower, const Array& reciprocals, const Array& order,
                 const std::vector<int64_t>& ends, const std::vector<int64_t>& stages,
                 const Array& b, int64_t width) {
    const int64_t rows = check_compressed(indptr, indices, data);
    check_same_dtype(order, indptr);
    check_same_dtype(reciprocals, data);
    check_same_dtype(b, data);
    require(order.size == rows && reciprocals.size == rows && width >= 0 &&
                b.size == checked_product(rows, width),
            "the order, the diagonal and b must match the matrix's rows");
    require(ends.size() == stages.size(), "each stage must have an end");
    Array x = device.allocate(b.size, b.dtype);
    with_index_and_field(indptr.dtype, data.dtype, [&](auto index, auto value) {
        using Index = NPS_TYPE(index);
        using T = NPS_TYPE(value);
        int64_t begin = 0;
        for (size_t s = 0; s < stages.size(); begin = ends[s++]) {
            require(begin < ends[s] && ends[s] <= rows, "the stages must divide the rows");
            const int64_t count = ends[s] - begin, results = count * width;
            const int64_t steps = results * (data.size / rows + 1);
            const Index* chosen = order.in<Index>() + begin;
            if (stages[s] == in_parts && results < device.parallelism()) {
                Array sums = device.allocate(results * parts, data.dtype);
                device.launch<SumParts<Index, T>>({sums.size, sums.size * parts}, chosen,
                                                  indptr.in<Index>(), rows, indices.in<Index>(),
                                                  data.in<T>(), data.size, lower, x.in<T>(), width,
                                                  sums.out<T>());
                device.launch<JoinParts<Index, T>>({results, sums.size}, chosen, rows, sums.in<T>(),
                                                   reciprocals.in<T>(), b.in<T>(), width,
                                                   x.out<T>());
                continue;
            }
            const int64_t run = stages[s] == in_turn ? count : 1;
            device.launch<Substitute<Index, T>>(
                {results / run, steps}, run, chosen, indptr.in<Index>(), rows, indices.in<Index>(),
                data.in<T>(), data.size, lower, reciprocals.in<T>(), b.in<T>(), width, x.out<T>());
        }
        require(begin == rows, "the stages must divide the rows");
    });
    return x;
}

NPS_PRIMITIVE(triangle_diagonal);
NPS_PRIMITIVE(triangle_levels);
NPS_PRIMITIVE(substitute);

}  // namespace
}  // namespace nps::triangular
